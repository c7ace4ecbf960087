// A plain text box, so that the input method is the browser's own, over a copy of its text that
// carries the marks.
function createEditor() {
  const frame = Object.assign(document.createElement("div"), { id: "manuscript", lang: "ja" });
  frame.innerHTML = '<div class="sheet"><div class="marks" aria-hidden="true"></div><textarea spellcheck="false"></textarea></div>';
  const [backdrop, box] = frame.firstChild.children;
  let drawn = []; // what each line shows, so that an edit redraws only its own

  function lineOf([text, spans]) {
    const line = document.createElement("div");
    let at = 0;
    for (const [start, end, kind, isCurrent] of spans) {
      const mark = Object.assign(document.createElement("span"), { className: "joint", textContent: text.slice(start, end) });
      mark.dataset.kind = kind;
      mark.ariaCurrent = isCurrent;
      line.append(text.slice(at, start), mark);
      at = end;
    }
    line.append(text.slice(at) + "\n");
    return line;
  }

  // `marks` come in order. Where two overlap, the current one shows, or else the first.
  function draw(marks, current) {
    const hides = (mark) => current && mark !== current && mark.start < current.end && current.start < mark.end;
    const waiting = marks.filter((mark) => !hides(mark)).reverse();
    let at = 0;
    const lines = box.value.split("\n").map((text) => {
      const spans = [];
      while (waiting.length && waiting.at(-1).start <= at + text.length) {
        const mark = waiting.pop();
        const span = [mark.start - at, Math.min(mark.end - at, text.length), mark.state ?? mark.kind, mark === current];
        if (span[0] >= (spans.at(-1)?.[1] ?? 0)) spans.push(span);
      }
      at += text.length + 1;
      return [text, spans];
    });
    const keys = lines.map(([text, spans]) => `${spans}\n${text}`);
    const [head, tail] = sharedEnds(drawn, keys);
    for (const line of [...backdrop.children].slice(head, drawn.length - tail)) line.remove();
    const fresh = document.createDocumentFragment();
    for (const line of lines.slice(head, keys.length - tail)) fresh.append(lineOf(line));
    backdrop.insertBefore(fresh, backdrop.children[head] ?? null);
    drawn = keys;
  }

  // Leaves the caret after the new text, and the focus where it is.
  const apply = ({ start, removed, inserted }) => box.setRangeText(inserted, start, start + removed.length, "end");

  function scrollTo(place) {
    const view = frame.getBoundingClientRect();
    if (place && (place.top < view.top || place.bottom > view.bottom)) frame.scrollTop += place.top - view.top - view.height / 3;
  }
  const reveal = () => scrollTo(backdrop.querySelector("[aria-current=true]")?.getBoundingClientRect());

  function revealCaret() {
    const lines = box.value.slice(0, box.selectionEnd).split("\n");
    const texts = document.createTreeWalker(backdrop.children[lines.length - 1], NodeFilter.SHOW_TEXT);
    let column = lines.at(-1).length;
    while (texts.nextNode() && column >= texts.currentNode.length) column -= texts.currentNode.length;
    const range = new Range();
    range.setStart(texts.currentNode, column);
    range.setEnd(texts.currentNode, column + 1);
    scrollTo(range.getClientRects()[0]);
  }

  return { frame, box, draw, apply, reveal, revealCaret };
}
