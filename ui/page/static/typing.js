// Asks for the bars as the writer types. Its requests share the panel's queue with the keys and
// clicks, so a late answer can't replace a newer one, and a label is saved before the next pair comes.
window.tsunagiTyping ??= (() => {
  const PAUSE_MS = 100;
  const SENTENCES = ":is(#first, #second) :is(textarea, input)";
  const BOXES = ":is(#first, #second, #candidates) :is(textarea, input)";
  // A guess, for Enter alone: an empty blank, options in brackets, or a numbered list.
  const EXERCISE = /[。．？！」]\s*[（(［[【＿_□].+[。\n]|[（(［[【]\s*[）)］\]】]|＿＿|[（(｛][ぁ-ん]+[・／]|[1１①].+[2２②]\W?[ぁ-ん]+\s*[3３③]/s;
  let timer;
  let model;
  let wanted = { pair: ["", ""], candidates: "", insists: false, turn: 0 };
  let sent; // what was wanted when the request that is on its way was queued
  let latestStep;
  const queue = tsunagiPresses.queueOf("predict");

  const values = (selector) => [...document.querySelectorAll(selector)].map(({ value }) => value);
  const showWhy = (shown) => document.querySelector("#why").classList.toggle("stale", !shown);

  // Until the pair in the boxes is answered, the old pair's bars must take no label.
  const setWaiting = (waiting) => (document.querySelector("#predict").inert = waiting);

  function ask(insists, pair = values(SENTENCES)) {
    clearTimeout(timer);
    const request = (wanted = { pair, candidates: values(BOXES)[2], insists, turn: wanted.turn + 1 });
    setWaiting(true);
    showWhy(false);
    queue.withdraw(latestStep);
    latestStep = {
      send() {
        sent = request;
        document.querySelector("#ask").click();
      },
    };
    queue.add(latestStep);
  }
  const again = () => wanted.turn && ask(wanted.insists, wanted.pair);

  function afterPause(event) {
    if (!event.target.matches?.(BOXES)) return;
    clearTimeout(timer);
    if (!event.isComposing && event.type !== "compositionstart") timer = setTimeout(ask, PAUSE_MS, false);
  }
  for (const type of ["input", "compositionstart", "compositionend"]) document.addEventListener(type, afterPause);

  function onEnter(event) {
    // Safari ends the composition before its Enter, which then has only the code 229 to tell it by.
    const confirmsConversion = event.isComposing || event.keyCode === 229;
    if (event.key !== "Enter" || event.shiftKey || confirmsConversion || !event.target.matches?.(BOXES)) return;
    event.preventDefault();
    const [first, second] = document.querySelectorAll(SENTENCES);
    const holdsAnExercise = EXERCISE.test(first.value);
    if (event.target === first && !holdsAnExercise) {
      second.focus();
      second.select();
      return;
    }
    event.target.blur(); // hands the keyboard to the bars' shortcuts
    ask(true);
  }
  document.addEventListener("keydown", onEnter);

  document.addEventListener("click", ({ target }) => target.id === "explain" && showWhy(true));
  document.addEventListener("click", ({ target }) => target.dataset?.joining && showWhy(false));

  // On a slow line the boxes take text before this script has come.
  if (values(SENTENCES).some(Boolean)) timer = setTimeout(ask, PAUSE_MS, false);

  return {
    ask,
    again,
    turn: () => wanted.turn,
    request: (panel, language, _wanted, ...settings) => [{ state: panel.state }, language, sent, ...settings],
    answered: (panel) => void (panel.state.turn === wanted.turn && setWaiting(false)),
    explained: (panel) => void showWhy((panel.state.turn ?? wanted.turn) === wanted.turn),
    // When the downloaded model takes over from compact, the bars follow.
    modelIs(panel) {
      if (model && model !== panel.state.model) again();
      model = panel.state.model;
    },
  };
})();
