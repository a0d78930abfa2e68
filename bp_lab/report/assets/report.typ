// The report's look. pdf.py puts the body after this, with its numbers and links ready-made.
#let (zh, title, cover) = json(bytes(sys.inputs.front))
#let lab-blue = rgb("#004488")
#let latin = if zh { (name: "Libertinus Serif", covers: "latin-in-cjk") } else { "Libertinus Serif" }
#let serif = (latin, "Noto Serif SC", "STIX Two Math", "DejaVu Sans")
// The Chinese fonts have no bold, so emphasis is set in the sans.
#let emphatic = (latin, "Noto Sans SC", "DejaVu Sans")
#let lab-headline = if zh { "Noto Sans SC" } else { emphatic }

#set document(title: title, date: none)
#set text(font: serif, size: 10.5pt, lang: if zh { "zh" } else { "en" }, region: if zh { "cn" } else { "gb" })
#set par(justify: true, leading: if zh { 0.85em } else { 0.62em }, spacing: if zh { 1.05em } else { 1.15em })
#set par(first-line-indent: (amount: 2em, all: true)) if zh
#set smartquote(enabled: false)
#set list(indent: 1em, spacing: 0.9em)
#set enum(indent: 1em, spacing: 0.9em)
#show strong: set text(font: emphatic)
#show math.equation: set text(font: ("New Computer Modern Math", "Noto Serif SC"))
#show link: set text(fill: lab-blue)

#show heading: set text(font: lab-headline, fill: lab-blue, hyphenate: false)
#show heading: set par(justify: false)
#show heading: set block(above: 1.6em, below: 1em)
#show heading.where(level: 1): set text(size: 16pt)
#show heading: it => if it.level <= 2 { place.flush() + it } else { it }
#show heading.where(level: 2): set text(size: 13pt)
#show heading.where(level: 3): set text(size: 11pt, fill: black)

#show raw: set text(font: ("DejaVu Sans Mono", "Noto Sans SC"))
#show raw.where(block: true): it => {
  set text(size: 7pt)
  set par(justify: false, leading: 0.36em, first-line-indent: 0pt)
  show "\u{7f}": linebreak() // where paper.py wraps a line
  let long = it.lines.len() + it.text.matches("\u{7f}").len() > 18
  block(width: 100%, inset: 7pt, fill: luma(247), radius: 2pt, breakable: long, it)
}

#let caption-text(body) = {
  set text(size: 9.3pt)
  set par(first-line-indent: 0pt, leading: if zh { 0.7em } else { 0.55em })
  align(center, block(inset: (x: 1.2em), align(left, body)))
}
#let unindented(body) = { set par(first-line-indent: 0pt); body }
#let ragged(body) = { set par(justify: false); body }
#let centred(body) = align(center, unindented(body))
#let lab-picture(picture) = block(width: 100%, breakable: false, above: 1.3em, below: 1.4em, centred(picture))
// A figure stays with its text, unless it is so tall that it could leave a page half empty.
#let lab-figure(picture, words) = context {
  let body = block(width: 100%, breakable: false, above: 1.4em, below: 1.5em, centred(picture) + v(-0.2em) + caption-text(words))
  if measure(body, width: 16cm).height > 9cm { place(auto, float: true, clearance: 1.5em, body) } else { place.flush() + body }
}
#let lab-caption(words) = block(width: 100%, sticky: true, above: 1.4em, below: 0.7em, caption-text(words))
#let lab-table(words, contents) = lab-caption(words) + contents
#show quote.where(block: true): it => block(stroke: (left: 2pt + luma(210)), inset: (left: 1em, y: 0.3em), it.body)
#let lab-equation(body, number) = context block(width: 100%, grid(
  columns: (2em, 1fr, auto), align: horizon, [],
  layout(room => {
    let width = measure(body).width
    if width <= room.width { body } else { scale(room.width / width * 100%, reflow: true, box(width: width, body)) }
  }),
  box(width: calc.max(2em.to-absolute(), measure(number).width), align(right, number)),
))
#let horizontalrule = line(length: 100%, stroke: 0.4pt)

// Three-line tables. One that is a little too wide, or has too many columns to wrap, is scaled down.
#set table(stroke: none, inset: (x: 6pt, y: 2.9pt))
#set table.hline(stroke: 0.4pt)
#set table.footer(repeat: false)
#show table.cell.where(y: 0): set text(font: emphatic, weight: "bold")
#let fitted(it) = layout(room => {
  let ruled(breakable) = block(stroke: (y: 0.9pt), inset: (y: 1.5pt), breakable: breakable, it)
  let natural = measure(ruled(false))
  let one-page = natural.height < 20cm
  align(center, if one-page and natural.width > room.width and (it.columns.len() > 7 or natural.width < 1.3 * room.width) {
    scale(room.width / natural.width * 100%, reflow: true, box(width: natural.width, ruled(false)))
  } else {
    ruled(natural.height > 9cm)
  })
})
#show table: it => {
  set text(size: 9.3pt, hyphenate: false, number-width: "tabular")
  set par(justify: false, first-line-indent: 0pt, leading: 0.5em)
  block(width: 100%, below: 1.6em, fitted(it))
}

#set page(paper: "a4", margin: (x: 2.5cm, top: 2.3cm, bottom: 2.2cm))
#set page(header: align(center, text(fill: rgb("#BB5566"), font: emphatic, weight: "bold", cover.draft))) if cover != none

#if cover != none {
  page({
    set align(center)
    set par(justify: false, first-line-indent: 0pt)
    v(0.5fr)
    if cover.logo != none { block(image(cover.logo, height: 2.8cm, width: 12cm, fit: "contain")) }
    block(text(font: lab-headline, size: 20pt, cover.school))
    v(0.6fr)
    text(font: lab-headline, size: 15pt, tracking: if zh { 0.6em } else { 0.12em }, fill: luma(80), upper(cover.kind))
    v(1.2em)
    line(length: 100%, stroke: 1.2pt + lab-blue)
    v(1.2em)
    text(font: lab-headline, size: 25pt, weight: "bold", fill: lab-blue, hyphenate: false, title)
    v(1.2em)
    line(length: 100%, stroke: 0.5pt + lab-blue)
    v(1fr)
    set text(size: 12.5pt)
    let cells = cover.rows.map(((label, value)) => (strong(label), value)).flatten()
    grid(columns: 2, column-gutter: 1.5em, row-gutter: 1.2em, align: (right, left), ..cells)
    v(1.2fr)
    block(width: 85%, text(size: 9.5pt, fill: luma(60), hyphenate: false, cover.credit))
  })
  page({
    show outline.entry.where(level: 1): set block(above: 1.4em)
    show outline.entry.where(level: 1): set text(font: emphatic, weight: "bold")
    show outline.entry.where(level: 2): set block(above: 0.95em)
    show link: set text(fill: black)
    outline(title: cover.contents, depth: 2, indent: 1.2em)
  })
}

#set page(numbering: "1")
#counter(page).update(1)

