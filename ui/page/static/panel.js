// The browser's half of panel.py. Gradio provides element, props, watch and trigger.
const root = element.querySelector(".tsunagi");
const { panel } = root.dataset;
const { nameOf, queueOf } = tsunagiPresses;
const queue = queueOf(panel);
let painted = null;
let pressed = false;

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

// The drawing that goes with the panel's state. The screen is behind it while a button is held down.
function latestDrawing() {
  const html = props.value?.html ?? "";
  return html === painted ? root : Object.assign(document.createElement("template"), { innerHTML: html }).content;
}

const valuesOf = (form) => Object.fromEntries([...(form?.querySelectorAll("[name]") ?? [])].map(({ name, value }) => [name, value]));

function send(source, values = {}) {
  const fields = { action: source.dataset.onChange, ...source.dataset, ...values };
  if (fields.confirm && !confirm(fields.confirm)) return false;
  if (fields.working) {
    source.textContent = fields.working;
    source.disabled = true;
    painted = null;
  }
  trigger("select", fields);
  return true;
}

// A press waits for the one before it, and is dropped if by then no button names the same thing.
function press(source, form) {
  const [name, values] = [nameOf(source), valuesOf(form)];
  const offered = () => [...latestDrawing().querySelectorAll("[data-action], [data-on-change]")].find((each) => nameOf(each) === name);
  queue.add({ name: name + JSON.stringify(values), send: () => Boolean(offered()) && send(offered(), values) });
}

// Predict's keys may come before their bars. Each is for the pair that was typed when it was pressed.
function pressOnceAnswered(shortcut) {
  const turn = tsunagiTyping.turn();
  const offered = () => props.value.state.turn === turn && latestDrawing().querySelector(shortcut);
  queue.add({ send: () => Boolean(offered()) && send(offered()) });
}

root.addEventListener("click", ({ target, shiftKey }) => {
  const button = target.closest("button[data-action]");
  if (button) press((shiftKey && button.parentElement.querySelector(".also")) || button, button.closest("form"));
  if (target.dataset.press) document.getElementById(target.dataset.press).click();
});
root.addEventListener("submit", (event) => {
  event.preventDefault();
  if (event.target.dataset.action) press(event.target, event.target);
});
root.addEventListener("change", ({ target: { form } }) => form?.dataset.onChange && press(form, form));
root.addEventListener("keydown", (event) => {
  const isConverting = event.isComposing || event.keyCode === 229;
  if (event.key !== "Enter" || event.shiftKey || isConverting || !event.target.matches("[data-enter-submits]")) return;
  event.preventDefault();
  event.target.form.requestSubmit();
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
  if (key.length > 1) return;
  const shortcut = `[aria-keyshortcuts="${CSS.escape((event.shiftKey ? "shift+" : "") + key)}"]`;
  const button = root.querySelector(shortcut);
  if (button) event.preventDefault();
  if (panel === "predict") pressOnceAnswered(shortcut);
  else if (button) press(button);
});

queue.poll = () => {
  if (props.value?.html != null) queue.add({ name: "poll", isPoll: true, send: () => void trigger("retry") });
};
queue.onAnswer = paint;
watch("value", paint);
paint();
