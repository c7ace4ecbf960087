// A plain text box, so that the input method and undo are the browser's own, over a copy of its
// text that carries the marks.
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
    const { start, end, by } = changeBetween(drawn, keys);
    for (const line of [...backdrop.children].slice(start, end)) line.remove();
    const fresh = document.createDocumentFragment();
    for (const line of lines.slice(start, end + by)) fresh.append(lineOf(line));
    backdrop.insertBefore(fresh, backdrop.children[start] ?? null);
    drawn = keys;
  }

  // As if typed, so that Ctrl+Z takes it back.
  function replace(start, end, text) {
    const [focused, scrolled] = [document.activeElement, frame.scrollTop];
    box.inputMode = "none"; // or a phone would open its keyboard
    box.focus({ preventScroll: true });
    box.setSelectionRange(start, end);
    document.execCommand(text ? "insertText" : "delete", false, text);
    if (focused !== box) box.blur(), focused?.focus({ preventScroll: true });
    box.inputMode = "";
    frame.scrollTop = scrolled;
  }

  function reveal() {
    const mark = backdrop.querySelector("[aria-current=true]")?.getBoundingClientRect();
    const view = frame.getBoundingClientRect();
    if (mark && (mark.top < view.top || mark.bottom > view.bottom)) frame.scrollTop += mark.top - view.top - view.height / 3;
  }

  return { frame, box, draw, replace, reveal };
}
