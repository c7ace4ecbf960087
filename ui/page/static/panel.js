// The browser's half of panel.py. Gradio provides element, props, watch and trigger.
const root = element.querySelector(".tsunagi");
let painted = null;
let pressed = false;
let sentAt = -Infinity; // of an action that the next must wait for, until it is answered
let answer; // the mark of the last one that was
let waiting = []; // clicks and keys that came too early, where the panel keeps them
const isAwaited = () => performance.now() - sentAt < 3000;
const keepsEarlyInput = Boolean(element.closest("#predict"));

function paint() {
  const html = props.value?.html ?? "";
  // A button replaced between press and release would lose its click.
  if (pressed || html === painted) return;
  painted = html;
  const focused = root.contains(document.activeElement) && document.activeElement.id;
  const opened = [...root.querySelectorAll("details[open][id]")].map(({ id }) => id);
  const typed = [...root.querySelectorAll(props.value?.state?.error ? ":is(input, select, textarea)[id]" : "[data-keep]")];
  tsunagiCharts.releaseIn(root);
  root.innerHTML = html;
  for (const id of opened) document.getElementById(id)?.setAttribute("open", "");
  for (const { id, value } of typed) {
    const input = document.getElementById(id);
    if (input) input.value = value;
  }
  tsunagiCharts.drawIn(root);
  root.querySelector("a[data-follow]")?.click();
  const target = root.querySelector("[autofocus]") ?? (focused && document.getElementById(focused));
  if (target) target.focus({ preventScroll: !target.autofocus });
  root.querySelector("[data-reveal]")?.scrollIntoView({ block: "nearest" });
}

function onValue() {
  const isAnswer = props.value?.answer && props.value.answer !== answer;
  if (isAnswer || (!keepsEarlyInput && props.value?.html !== painted)) sentAt = -Infinity;
  answer = props.value?.answer ?? answer;
  paint();
  goOn();
}

// Each action starts from the state that the one before it left.
function inTurn(step) {
  if (!keepsEarlyInput) return step();
  waiting.push(step);
  goOn();
}

function goOn() {
  while (waiting.length && !isAwaited() && !root.closest("[inert]")) waiting.shift()();
}
root.addEventListener("asked", () => (waiting = []));
root.addEventListener("answered", () => setTimeout(onValue));

function send(source, form) {
  const fields = { ...source.dataset };
  if (fields.confirm && !confirm(fields.confirm)) return;
  if (keepsEarlyInput || source.closest?.("[data-one-at-a-time]")) {
    // A second action would start from a state that the first is replacing.
    if (isAwaited()) return;
    sentAt = performance.now();
    setTimeout(goOn, 3100);
  }
  for (const input of form?.querySelectorAll("[name]") ?? []) fields[input.name] = input.value;
  if (fields.working) {
    source.textContent = fields.working;
    source.disabled = true;
    painted = null;
  }
  trigger("select", fields);
}

root.addEventListener("click", (event) => {
  const button = event.target.closest("button[data-action]");
  if (!button || event.detail > 1) return; // the second half of a double click
  const alternative = event.shiftKey && button.parentElement.querySelector(".also");
  const form = button.closest("form");
  inTurn(() => send(alternative || button, form));
});
root.addEventListener("click", ({ target }) => {
  const { press } = target.dataset;
  if (press && (keepsEarlyInput || !isAwaited())) document.getElementById(press).click();
});
root.addEventListener("submit", (event) => {
  event.preventDefault();
  const form = event.target;
  if (form.dataset.action) inTurn(() => send(form, form));
});
root.addEventListener("change", ({ target }) => {
  if (target.form?.dataset.onChange) send({ dataset: { action: target.form.dataset.onChange } }, target.form);
});

root.addEventListener("pointerdown", ({ target }) => (pressed = Boolean(target.closest("button"))));
for (const release of ["pointerup", "pointercancel"]) {
  document.addEventListener(release, () => setTimeout(() => ((pressed = false), paint())));
}

document.addEventListener("keydown", (event) => {
  const isTyping = event.isComposing || event.keyCode === 229 || event.target.closest("textarea, select, input[type=text]");
  if (isTyping || event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
  if (!root.offsetParent) return; // on a hidden tab
  // Digits go by position, since Shift makes a different symbol of them on every layout.
  const key = /^(?:Digit|Numpad)(\d)$/.exec(event.code)?.[1] ?? event.key.toLowerCase();
  const name = CSS.escape((event.shiftKey ? "shift+" : "") + key);
  const button = () => root.querySelector(`[aria-keyshortcuts="${name}"]`);
  if (button()) event.preventDefault();
  inTurn(() => button() && send(button()));
});

watch("value", onValue);
paint();
