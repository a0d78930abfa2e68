-- Reads a JSON list of formulas, and writes each one's MathML, or pandoc's complaint about it.

local answers = pandoc.json.decode(io.read("a"), false):map(function(formula)
  local math = pandoc.Math(formula.display and "DisplayMath" or "InlineMath", formula.tex)
  local document = pandoc.Pandoc({ pandoc.Plain({ math }) })
  local log, html = pandoc.log.silence(pandoc.write, document, "html", { html_math_method = "mathml", wrap_text = "none" })
  return { html = html, complaint = log[1] and pandoc.json.encode(log[1]) or "" }
end)
io.write(pandoc.json.encode(answers))
