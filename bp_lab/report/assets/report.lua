-- A pandoc reader for the blocks that document.py writes. It numbers sections, figures, tables
-- and equations, resolves links to them, and lays them out for Typst, HTML or Word.

local target = os.getenv("BP_LAB_TARGET")
local MARKDOWN = "markdown+east_asian_line_breaks+lists_without_preceding_blankline"
  .. "+tex_math_double_backslash-smart-citations-blank_before_header-blank_before_blockquote"
  .. "-yaml_metadata_block-pandoc_title_block-implicit_figures-fancy_lists-example_lists"
  .. "-subscript-superscript-auto_identifiers-simple_tables-multiline_tables-raw_attribute"
local TEXT_WIDTH = 6.3 -- inches

local names -- how each kind of thing is referred to: "Figure {number}"
local counts = { figure = 0, table = 0, equation = 0 }
local levels, contents, labels = {}, pandoc.List(), {}

local function raw(text) return pandoc.RawInline(target == "docx" and "openxml" or target, text) end
local function raw_block(text) return pandoc.RawBlock(target == "docx" and "openxml" or target, text) end
local function styled(style, inlines)
  return pandoc.Div({ pandoc.Para(inlines) }, { ["custom-style"] = style })
end
local function called(kind, number) return (names[kind]:gsub("{number}", number):gsub(" ", "\u{a0}")) end

-- Typst reads "- x", "1. x" or "/ x" at the start of a block as a list.
local function guarded(inlines)
  inlines = pandoc.Inlines(inlines)
  if target == "typst" and pandoc.utils.stringify(inlines):match("^[-+/=%d]") then
    inlines:insert(1, raw("#h(0pt);"))
  end
  return inlines
end

local function field(code, result)
  local function mark(kind) return '<w:r><w:fldChar w:fldCharType="' .. kind .. '"/></w:r>' end
  local opening = mark("begin") .. '<w:r><w:instrText xml:space="preserve"> ' .. code
    .. " </w:instrText></w:r>" .. mark("separate")
  if result then return raw(opening .. "<w:r><w:t>" .. result .. "</w:t></w:r>" .. mark("end")) end
  return raw(opening), raw(mark("end"))
end

---- Markdown as Jupyter shows it ----

local function tex(element)
  if element.format ~= "tex" then return nil end
  local environment = element.text:match("^\\begin{")
  local inline = environment and pandoc.Math("DisplayMath", element.text) or pandoc.Str(element.text)
  return element.t == "RawBlock" and pandoc.Para({ inline }) or inline
end

-- Old-style TeX that MathJax takes and pandoc does not, as patterns and their replacements.
local RESPELLINGS = {
  { "\\label%b{}", "" }, { "\\%a+{equation%*?}", "" }, { "\\newline", "\\\\" },
  { "\\[lL]arge%f[%A]", "" }, { "\\small%f[%A]", "" }, { "\\eqref(%b{})", "(\\text%1)" },
  { "\\rm%s+([^{}]*)", "\\mathrm{%1}" }, { "\\bf%s+([^{}]*)", "\\mathbf{%1}" },
  { "\\cal%s+([^{}]*)", "\\mathcal{%1}" }, { "\\argm(%a%a)", "\\operatorname*{argm%1}" },
  { "([^{}]*)\\over%f[%A]([^{}]*)", "\\frac{%1}{%2}" },
}

local function maths(element)
  for _, pair in ipairs(RESPELLINGS) do element.text = element.text:gsub(pair[1], pair[2]) end
  if element.text:find("\\\\") and not element.text:find("\\begin{") and not element.text:find("\\substack") then
    element.text = "\\begin{gathered}" .. element.text .. "\\end{gathered}"
  end
  return element
end

-- The readers repair slips such as an unclosed tag, as a browser does, so their warnings are dropped.
local function read(text, format)
  return select(2, pandoc.log.silence(pandoc.read, text, format)).blocks
end

local function html(text)
  local function span(element) return element.classes:includes("math") and element.content or nil end
  local function image(element)
    element.attributes.width = (element.attributes.style or ""):match("zoom:%s*(%d+%%)") or element.attributes.width
    return element
  end
  local function div(element)
    if target ~= "typst" or element.attributes.align ~= "center" then return nil end
    return pandoc.Blocks({ raw_block("#align(center)["), element, raw_block("]") })
  end
  text = text:gsub("<center>", '<div align="center">'):gsub("</center>", "</div>")
  return read(text, "html+tex_math_single_backslash-auto_identifiers"):walk({ Span = span, Image = image, Div = div })
end

local function markdown(text)
  local has_html = false
  local function note(element) has_html = has_html or element.format == "html" end
  local blocks = read(text, MARKDOWN):walk({ RawInline = tex, RawBlock = tex })
  blocks = blocks:walk({ Math = maths, RawInline = note, RawBlock = note })
  if not has_html then return blocks end
  -- Typst and Word would drop raw HTML; read back, <b>, <br>, <img> and <table> keep their meaning.
  return html(pandoc.write(pandoc.Pandoc(blocks), "html", { html_math_method = "mathjax" }))
end

---- Numbered things ----

local function count(kind, key)
  counts[kind] = counts[kind] + 1
  local id = kind .. "-" .. counts[kind]
  if key then labels["#" .. kind .. "-" .. key] = { id = id, text = called(kind, counts[kind]) } end
  return counts[kind], id
end

local function caption(kind, block)
  local number, id = count(kind, block.key)
  local before, after = names[kind]:match("(.*){number}(.*)")
  local digits = target == "docx" and field("SEQ " .. kind .. " \\* ARABIC", number) or tostring(number)
  local name = pandoc.Strong({ before, digits, after })
  local text = block.caption -- a Chinese caption of one phrase takes no full stop
  if select(2, text:gsub("。", "")) == 1 then text = text:gsub("。$", "") end
  local words = pandoc.utils.blocks_to_inlines(markdown(text))
  return pandoc.Inlines({ pandoc.Span({ name }, { id = id }), "\u{2002}" }) .. words
end

local function wrapped(opening, blocks, closing)
  return pandoc.Blocks({ raw_block(opening), table.unpack(blocks) }) .. pandoc.Blocks(raw_block(closing))
end

local function figure(block)
  local words = block.caption and caption("figure", block)
  local bitmap = block.png or block.jpg
  local path = target == "docx" and bitmap or block.svg or bitmap
  local picture = pandoc.Image({}, path)
  local points = block.svg and pandoc.system.read_file(block.svg):match('<svg[^>]- width="([%d.]+)pt"')
  local inches = points and points / 72 or type(block.pixels) == "number" and block.pixels / 96
  if inches then picture.attributes.width = math.min(inches, TEXT_WIDTH) .. "in" end
  if target == "docx" then
    return { styled("Picture", { picture }), words and styled("Image Caption", words) or nil }
  elseif target == "typst" then
    local body = wrapped("#lab-figure(" .. tostring(words ~= nil) .. ")[", { pandoc.Plain({ picture }) }, "][")
    return body .. pandoc.Blocks({ pandoc.Plain(words or {}), raw_block("]") })
  end
  if points then picture = raw('<span data-svg="' .. block.svg .. '"></span>') end -- see write_html
  local below = words and wrapped("<figcaption>", { pandoc.Plain(words) }, "</figcaption>") or {}
  return wrapped("<figure>", { pandoc.Plain({ picture }), table.unpack(below) }, "</figure>")
end

local function tabular(block)
  local blocks = read(block.text, "html-native_divs")
  if not block.caption then return blocks end
  local words = caption("table", block)
  if target == "docx" then return pandoc.Blocks({ styled("Table Caption", words) }) .. blocks end
  if target == "html" then return wrapped('<p class="caption">', { pandoc.Plain(words) }, "</p>") .. blocks end
  return wrapped("#lab-table[", { pandoc.Plain(words) }, "][") .. blocks .. pandoc.Blocks(raw_block("]"))
end

local function equation(formula, key)
  local number, id = count("equation", key)
  local tag = "(" .. (formula.text:match("\\tag%*?{([%w.']+)}") or number) .. ")" -- the author's own wins
  formula.text = formula.text:gsub("\\tag%*?%b{}", "")
  if target == "typst" then
    return pandoc.Plain({ raw("#lab-equation[" .. tag .. "]["), formula, raw("]<" .. id .. ">") })
  elseif target == "docx" then
    local function cell(width)
      return '<w:tc><w:tcPr><w:tcW w:w="' .. width .. '" w:type="dxa"/><w:vAlign w:val="center"/></w:tcPr>'
    end
    -- A borderless row is how Word sets a number beside a displayed formula.
    return pandoc.Div({
      raw_block('<w:tbl><w:tblPr><w:tblW w:w="9070" w:type="dxa"/><w:tblLayout w:type="fixed"/></w:tblPr>'
        .. '<w:tblGrid><w:gridCol w:w="8370"/><w:gridCol w:w="700"/></w:tblGrid><w:tr>' .. cell(8370)),
      styled("Equation", { formula }),
      raw_block("</w:tc>" .. cell(700)),
      styled("Equation", { tag }),
      raw_block("</w:tc></w:tr></w:tbl>"),
    }, { id = id })
  end
  return pandoc.Div({ pandoc.Plain({ formula, pandoc.Span(tag) }) }, { id = id, class = "equation" })
end

-- A displayed formula leaves its paragraph. <span id="equation-KEY"></span> before it names it.
local function paragraph(element)
  local blocks, words, key = pandoc.Blocks({}), pandoc.Inlines({}), nil
  local function flush()
    local blank = words:find_if(function(x) return x.t ~= "Space" and x.t ~= "SoftBreak" end) == nil
    if not blank then blocks:insert(pandoc.Para(words)) end
    words = pandoc.Inlines({})
  end
  for _, inline in ipairs(element.content) do
    if inline.t == "Math" and inline.mathtype == "DisplayMath" then
      flush()
      blocks:insert(equation(inline, key))
      key = nil
    elseif inline.t == "Span" and inline.identifier:match("^equation%-") then
      key = inline.identifier:sub(#"equation-" + 1)
    else
      words:insert(inline)
    end
  end
  flush()
  return blocks
end

local function heading(element, chapter)
  element.level = math.min(element.level + chapter.shift, #levels + 1)
  levels = { table.unpack(levels, 1, element.level) }
  levels[element.level] = (levels[element.level] or 0) + 1
  local number = table.concat(levels, ".")
  element.identifier = "section-" .. table.concat(levels, "-")
  element.content = guarded(pandoc.Inlines({ number, "\u{2002}" }) .. element.content)
  labels[chapter.name] = labels[chapter.name] or { id = element.identifier, text = called("section", number) }
  if element.level <= 2 then contents:insert(element:clone()) end
  if target == "docx" and element.level <= 2 then
    local id = 900000 + #contents
    element.content:insert(1, raw('<w:bookmarkStart w:id="' .. id .. '" w:name="_Toc' .. id .. '"/>'))
    element.content:insert(raw('<w:bookmarkEnd w:id="' .. id .. '"/>'))
  end
  return element
end

-- A link to something that is not in this report keeps its words and loses the link.
local function link(element)
  local label = labels[element.target]
  if label then return pandoc.Link(label.text, "#" .. label.id) end
  if not element.target:match("^%a[%w+.-]+:") then return element.content end
end

---- The document ----

local function read_block(block, chapter, words)
  if block.kind == "markdown" then
    local number_heading = function(element) return heading(element, chapter) end
    return markdown(block.text):walk({ Para = paragraph, Header = number_heading })
  elseif block.kind == "code" then
    if target ~= "html" then return {} end
    local code = pandoc.CodeBlock(block.text, { class = "python" })
    return wrapped("<details><summary>" .. words.code .. "</summary>", { code }, "</details>")
  elseif block.kind == "listing" then
    return { pandoc.CodeBlock(block.text, { class = "python" }) }
  elseif block.kind == "text" then
    return block.text ~= "" and { pandoc.CodeBlock(block.text) } or {}
  end
  return block.kind == "figure" and figure(block) or tabular(block)
end

-- Keeps the words that lead up to an equation on the same page as it.
local function hold_lead_ins(blocks)
  for index = #blocks, 2, -1 do
    local first = blocks[index].t == "Plain" and blocks[index].content[1]
    if first and first.t == "RawInline" and first.text:match("^#lab%-equation") and blocks[index - 1].t == "Para" then
      blocks:insert(index, raw_block("]"))
      blocks:insert(index - 1, raw_block("#block(sticky: true, width: 100%)["))
    end
  end
end

local function word_front(document)
  local words = document.words
  local blocks = pandoc.Blocks({ styled("Cover Kind", words.kind), styled("Cover Title", words.title) })
  for _, row in ipairs(document.cover) do
    blocks:insert(styled("Cover Line", { pandoc.Strong(row[1]), "\u{2003}", row[2] }))
  end
  if words.draft ~= "" then blocks:insert(styled("Cover Line", words.draft)) end
  blocks:insert(styled("Cover Credit", words.credit))
  blocks:insert(styled("Contents Title", words.contents))
  local opening, closing = field('TOC \\o "1-2" \\h')
  for index, entry in ipairs(contents) do
    local page = field("PAGEREF _Toc" .. 900000 + index .. " \\h", "")
    local jump = raw('<w:hyperlink w:anchor="_Toc' .. 900000 + index .. '">')
    local line = pandoc.Inlines({ jump }) .. entry.content
    line:extend({ raw("<w:r><w:tab/></w:r>"), page, raw("</w:hyperlink>") })
    if index == 1 then line:insert(1, opening) end
    blocks:insert(styled("Contents " .. entry.level, line))
  end
  local page_break = raw('<w:r><w:br w:type="page"/></w:r>')
  blocks:insert(pandoc.Para(#contents > 0 and { closing, page_break } or { page_break }))
  return blocks
end

function Reader(input)
  local document = pandoc.json.decode(tostring(input), false)
  names = document.names
  local blocks = pandoc.Blocks({})
  for _, chapter in ipairs(document.chapters) do
    chapter.shift = math.floor(chapter.shift)
    for _, block in ipairs(chapter.blocks) do
      blocks:extend(read_block(block, chapter, document.words))
    end
  end
  local function guard(element)
    element.content = guarded(element.content)
    return element
  end
  local function bare(element)
    element.classes:insert("typst:no-figure")
    return element
  end
  blocks = blocks:walk({ Link = link, Plain = guard, Para = guard, Table = bare })
  hold_lead_ins(blocks)

  local meta = { lang = document.language == "zh" and "zh-Hans" or "en-GB", zh = document.language == "zh" }
  if target == "docx" then return pandoc.Pandoc(word_front(document) .. blocks, { lang = meta.lang }) end
  for name, text in pairs(document.words) do
    meta[name] = text ~= "" and guarded(text) or nil
  end
  meta.cover = pandoc.List(document.cover):map(function(row)
    return { label = guarded(row[1]), value = guarded(row[2]) }
  end)
  return pandoc.Pandoc(blocks, meta)
end
