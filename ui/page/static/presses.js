// Makes every button of the page act once, and a panel's requests go one after another.
window.tsunagiPresses ??= (() => {
  const DOUBLE_PRESS_MS = 500; // as a double click has by default
  const REACTION_MS = 250; // nobody has read a button that has been there for less
  const SAME_PLACE_PX = 12;
  const PRESSED_BY = { Enter: "button, .tsunagi form :is(input, select, [data-enter-submits])", " ": "button" };
  // These only move through a list or a history, which people do by pressing quickly.
  const MAY_REPEAT = "[data-action=turn], #previous, #next, #check #undo, #check #redo";
  let lastKey, lastClick; // each is forgotten once the user does something else
  let answeredAt = -Infinity;

  const nameOf = ({ dataset }) => JSON.stringify({ ...dataset });
  const isSoonAfter = (event, earlier) => event.timeStamp - earlier.timeStamp < DOUBLE_PRESS_MS;
  // An answer has put another button under the pointer or the focus.
  const hitsAnother = (event, button, earlier) =>
    nameOf(button) !== earlier.name && (isSoonAfter(event, earlier) || event.timeStamp - answeredAt < REACTION_MS);

  function swallow(event) {
    if (event.target.closest(MAY_REPEAT)) return;
    event.preventDefault();
    event.stopPropagation();
  }

  function onKey(event) {
    const { key, target, timeStamp } = event;
    const isConverting = event.isComposing || event.keyCode === 229;
    const isPress = key in PRESSED_BY && !isConverting && !event.shiftKey && target.matches(PRESSED_BY[key]);
    if (isPress && (event.repeat || (lastKey && (isSoonAfter(event, lastKey) || hitsAnother(event, target, lastKey))))) swallow(event);
    [lastKey, lastClick] = [isPress && { timeStamp, name: nameOf(target) }, null];
  }

  function onClick(event) {
    const { x, y, detail: clicks, timeStamp } = event;
    if (!clicks) return; // a key or a script made it
    const button = event.target.closest("button");
    // A touch screen may count no clicks.
    const isInPlace = lastClick && Math.hypot(x - lastClick.x, y - lastClick.y) < SAME_PLACE_PX;
    if (button && (clicks > 1 || (isInPlace && hitsAnother(event, button, lastClick)))) return swallow(event);
    [lastKey, lastClick] = [null, button && { x, y, timeStamp, name: nameOf(button) }];
  }

  document.addEventListener("keydown", onKey, true);
  document.addEventListener("click", onClick, true);
  document.addEventListener("input", () => (lastKey = lastClick = null), true);

  // Each request starts from the state that the one before it left, so only one is ever on its way.
  // A step is { send, name?, isPoll? }. Its `send` returns false if it found nothing left to do.
  class Queue {
    #waiting = [];
    #sent = null;

    add(step) {
      const latest = this.#waiting.at(-1) ?? this.#sent;
      if (step.name && step.name === latest?.name) return;
      this.#waiting.push(step);
      this.#goOn();
    }

    // Unless a later step depends on it.
    withdraw(step) {
      if (step && this.#waiting.at(-1) === step) this.#waiting.pop();
    }

    // After a timeout, by which Gradio has given the panel its new value.
    answered() {
      setTimeout(() => {
        const wasPoll = this.#sent?.isPoll;
        this.#sent = null;
        this.onAnswer?.();
        if (!wasPoll) answeredAt = performance.now();
        this.#goOn();
      });
    }

    #goOn() {
      while (!this.#sent && this.#waiting.length) {
        this.#sent = this.#waiting.shift();
        if (this.#sent.send() === false) this.#sent = null;
      }
    }
  }

  const queues = {};
  return { nameOf, queueOf: (panel) => (queues[panel] ??= new Queue()) };
})();
