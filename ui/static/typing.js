// Asks for the bars as the writer types. Every request goes through one Gradio listener, which
// has one in flight and keeps only the last one waiting, so a late answer can't replace a newer one.
window.tsunagiTyping ??= (() => {
  const PAUSE_MS = 100;
  const BOXES = ":is(#first, #second) :is(textarea, input)";
  let timer;
  let wanted = { pair: ["", ""], insists: false, turn: 0 };

  // Until the pair in the boxes is answered, the old pair's bars must take no label.
  const setWaiting = (waiting) => (document.querySelector("#predict").inert = waiting);

  function ask(insists, pair = [...document.querySelectorAll(BOXES)].map(({ value }) => value)) {
    clearTimeout(timer);
    wanted = { pair, insists, turn: wanted.turn + 1 };
    setWaiting(true);
    document.querySelector("#ask").click();
  }

  function afterPause(event) {
    if (!event.target.matches?.(BOXES)) return;
    clearTimeout(timer);
    if (!event.isComposing && event.type !== "compositionstart") timer = setTimeout(ask, PAUSE_MS, false);
  }
  for (const type of ["input", "compositionstart", "compositionend"]) document.addEventListener(type, afterPause);

  document.addEventListener("keydown", (event) => {
    // Safari ends the composition before its Enter, which then has only the code 229 to tell it by.
    const confirmsConversion = event.isComposing || event.keyCode === 229;
    if (event.key !== "Enter" || event.shiftKey || confirmsConversion || !event.target.matches?.(BOXES)) return;
    event.target.blur(); // hands the keyboard to the bars' shortcuts
    ask(true);
  });

  // On a slow line the boxes take text before this script has come.
  if ([...document.querySelectorAll(BOXES)].some(({ value }) => value)) timer = setTimeout(ask, PAUSE_MS, false);

  return {
    ask,
    again: () => wanted.turn && ask(wanted.insists, wanted.pair),
    request: (panel, language, _wanted, ...settings) => [{ state: panel.state }, language, wanted, ...settings],
    answered: (panel) => void (panel.state.turn === wanted.turn && setWaiting(false)),
  };
})();
