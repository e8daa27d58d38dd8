#set document(date: none)
#set page(paper: "us-letter", margin: 1in, numbering: "1")
#set text(font: "New Computer Modern", size: 11pt)
#set par(spacing: 0.9em)
#show heading: set block(above: 1.5em, below: 0.9em)
#show heading.where(level: 1): it => pagebreak(weak: true) + text(size: 18pt, it)
#show heading.where(level: 2): it => block(width: 100%, stroke: (bottom: 0.5pt + luma(160)), inset: (bottom: 5pt), text(size: 14pt, it))
#show heading.where(level: 3): set text(size: 12pt)

#let tones = (plain: black, strong: black, quiet: luma(85), good: rgb("17692f"), bad: rgb("b3261e"), doubt: rgb("8a5a00"))
#let toned(tone, body) = text(fill: tones.at(tone), weight: if tone == "strong" { "bold" } else { "regular" }, size: if tone in ("quiet", "good") { 0.92em } else { 1em }, body)

// Scale down what is wider than the room, so that nothing runs off the page.
#let fitted(body, room) = {
  let width = measure(body).width
  if width > room { box(scale(room / width * 100%, reflow: true, box(width: width + 1pt, body))) } else { body }
}
#let whole(body) = layout(size => fitted(body, size.width))
#let shown(formula) = text(top-edge: "bounds", bottom-edge: "bounds", $display(formula)$)

// Stands before a sign that opens a line, so that the sign is spaced as an operator.
#let nothing = math.class("normal", box())

// Each row is (left side, right side, reason, the indents by which it hangs).
#let rows(..lines) = pad(left: 1.5em, layout(size => {
  let widest = calc.max(..lines.pos().map(line => measure(shown(line.at(0))).width))
  for (place, (left-side, right-side, reason, hangs)) in lines.pos().enumerate() {
    let lead = widest - measure(shown(left-side)).width + (hangs * 2em).to-absolute()
    let formula = fitted(shown($#left-side#(if hangs > 0 or widest > 0pt { nothing })#right-side$), size.width - lead - 2pt)
    let free = size.width - lead - measure(formula).width - 1.5em.to-absolute()
    block(width: 100%, breakable: false, sticky: place > 0 and place + 1 == lines.pos().len(), spacing: 0.85em, {
      h(lead) + formula
      if reason == none {} else if measure(reason).width <= free { h(1fr) + reason } else if measure(reason).width <= 1.8 * free {
        h(1fr) + box(width: free, align(right, par(leading: 0.35em, reason)))
      } else {
        block(width: 100%, above: 0.6em, inset: (left: 25%), align(right, reason))
      }
    })
  }
}))

// Each result is an array of its lines.
#let boxed(..results) = block(sticky: true, pad(left: 1.5em, layout(size => block(stroke: 0.6pt, inset: 7pt, breakable: false,
  stack(spacing: 0.8em, ..results.pos().map(lines => lines.enumerate().map(((place, line)) => {
    fitted(shown(if place > 0 { $#h(2em)#nothing#line$ } else { line }), size.width - 16pt)
  })).flatten())))))

#let part(title, depth, tone, body) = if tone != "plain" {
  let colour = tones.at(tone)
  pad(left: 1.5em, block(width: 100%, inset: 8pt, fill: colour.lighten(93%), stroke: (left: 2pt + colour), breakable: false,
    strong(title) + parbreak() + body))
} else if title == none {
  pad(left: 1.5em, block(stroke: (left: 0.8pt + luma(190)), inset: (y: 3pt, left: 4pt), text(size: 0.94em, body)))
} else {
  block(sticky: true, above: 1.2em, if depth == 0 { strong(title) } else { emph(title) })
  body
}

#let ruled(aligns, header, ..cells) = {
  let made = table(columns: aligns.len(), align: aligns.map(side => side + horizon), stroke: none, inset: (x: 6pt, y: 4pt),
    table.hline(), table.header(..header), table.hline(stroke: 0.5pt), ..cells, table.hline())
  block(breakable: cells.pos().len() > 12 * aligns.len(),
    pad(left: 1.5em, if aligns.filter(side => side == left).len() > 1 and aligns.len() < 6 { made } else { whole(made) }))
}

#let picture(svg, caption) = align(center, block(breakable: false, above: 1.6em, {
  whole(image(bytes(svg), format: "svg"))
  text(size: 0.92em, caption)
}))
