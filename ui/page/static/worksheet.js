// A worksheet marks itself, and shows the key's notes on the answer and on the learner's choice.
const form = document.querySelector("form");
const questions = [...document.querySelectorAll(".question")];
const keys = document.querySelectorAll("#key li");
const score = document.querySelector("#score");

function mark(question, number) {
  const [key, chosen] = [question.dataset.key, question.querySelector(":checked")?.value];
  for (const input of question.querySelectorAll("input")) {
    input.disabled = true;
    input.parentElement.className = input.value === key ? "right" : input.checked ? "wrong" : "";
  }
  const reasons = [...keys[number].querySelectorAll(".reason")].filter(({ dataset }) => [key, chosen].includes(dataset.option));
  question.querySelector(".why").replaceChildren(...reasons.map((reason) => reason.cloneNode(true)));
  return chosen === key;
}

form.addEventListener("submit", (event) => {
  event.preventDefault();
  score.textContent = `${questions.map(mark).filter(Boolean).length} / ${questions.length}`;
});
form.addEventListener("reset", () => {
  score.textContent = "";
  for (const why of form.querySelectorAll(".why")) why.replaceChildren();
  for (const input of form.querySelectorAll("input")) [input.disabled, input.parentElement.className] = [false, ""];
});
document.querySelector("#print").addEventListener("click", () => print());
