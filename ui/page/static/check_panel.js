// The Check tab's words, and the panel that shows one mark or decision. Gradio provides element.
const root = element.querySelector(".tsunagi");
const part = (id) => root.querySelector(`#${id}`);
const make = (tag, className, textContent) => Object.assign(document.createElement(tag), { className, textContent });

const said = (message) => message[root.querySelector("[data-language=ja]") ? 1 : 0];
function phrase(name, ...values) {
  const { textContent } = root.querySelector("template").content.querySelector(`[data-phrase=${name}]`);
  return textContent.replace(/\{\}/g, () => values.shift().toLocaleString("en"));
}

let inPanel; // redrawing a button between its press and its release would lose the click
function showInPanel(mark) {
  part("opened").hidden = !mark;
  const shown = JSON.stringify(mark && [mark.why, mark.state, mark.bars, mark.advice, mark.suggestions.map(({ word }) => word)]);
  if (!mark || shown === inPanel) return;
  inPanel = shown;
  const titles = [mark.kind, mark.state].filter(Boolean);
  part("opened").firstElementChild.replaceChildren(...titles.map((kind) => part("colours").querySelector(`[data-kind=${kind}]`).cloneNode(true)));
  part("reason").textContent = said(mark.why);
  part("choices").replaceChildren(...mark.suggestions.map(choiceOf));
  part("advice").hidden = !mark.advice?.length;
  part("advice").textContent = phrase("advice", (mark.advice ?? []).map(said).join(said(["; ", "、"])));
  part("dismiss").hidden = Boolean(mark.state);
  part("reopen").hidden = !mark.state;
  part("bars").hidden = !mark.bars.length;
  part("shares").replaceChildren(...mark.bars.map(barOf));
}

function choiceOf({ word, meaning }, number) {
  const button = make("button", `button accept${number ? "" : " primary"}`, "");
  const key = number ? String(number + 1) : "A";
  const isRemoval = word === "なし";
  button.append(make("b", "", isRemoval ? phrase("remove") : word), make("span", "", isRemoval ? "" : said(meaning)), make("kbd", "", key));
  button.ariaKeyShortcuts = number ? key : "a 1";
  Object.assign(button.dataset, { word, number });
  return button;
}

function barOf([word, share]) {
  const [row, bar] = [make("div", "meter", ""), make("i", "", "")];
  bar.style.width = `${share * 50}%`;
  row.append(make("span", "", word), bar, make("small", "", `${Math.round(share * 100)}%`));
  return row;
}

// A focused button that is redrawn, hidden or disabled would drop the focus to the top of the page.
// It goes to that button's like, or else to the nearest thing that is left.
function keepingFocus(redraw) {
  const focused = document.activeElement;
  const wasHere = root.contains(focused);
  redraw();
  const isUsable = (control) => control?.offsetParent && !control.disabled;
  if (!wasHere || isUsable(focused)) return;
  const wasInPanel = !focused.isConnected || focused.closest("#finding");
  const heirs = wasInPanel ? [part("choices").firstChild, ...["dismiss", "next", "tally"].map(part)] : ["undo", "redo", "open"].map(part);
  heirs.find(isUsable)?.focus({ preventScroll: true });
}

// The text's connectives by relation, beside the rates in that kind of text.
function showRates(answer) {
  part("rates").hidden = !answer?.rates?.some(({ words }) => words.length);
  if (part("rates").hidden) return;
  part("rates").caption.textContent = phrase("rates", phrase(answer.comparedWith));
  const rows = answer.rates.map(({ relation, rate, usual, words }) => {
    const row = make("tr", "", "");
    const used = words.map(([word, count]) => `${word} ${count}`).join("、");
    row.append(...[said(relation), rate.toFixed(1), usual.toFixed(1), used].map((text) => make("td", "", text)));
    return row;
  });
  part("rates").tBodies[0].replaceChildren(...rows);
}
