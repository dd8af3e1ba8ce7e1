let current = 0;

function select(number, from) {
  const card = document.getElementById(number);
  if (!card) return;
  current = number;
  document.querySelectorAll(".selected").forEach((element) => element.classList.remove("selected"));
  const marks = [...document.querySelectorAll(`[data-chunks~="${number}"]`)];
  [card, ...marks].forEach((element) => element.classList.add("selected"));
  card.focus({ preventScroll: true });
  if (from !== "card") card.scrollIntoView({ block: "center" });
  if (from !== "mark") marks.find((mark) => !mark.closest("[hidden]"))?.scrollIntoView({ block: "center" });
}

document.addEventListener("click", ({ target }) => {
  const card = target.closest("article");
  if (card && Number(card.id) !== current) select(Number(card.id), "card");
  if (target.dataset.chunks) {
    // Several chunks can share a paragraph: each click takes the next.
    const numbers = target.dataset.chunks.split(" ").map(Number);
    select(numbers[(numbers.indexOf(current) + 1) % numbers.length], "mark");
  }
});

document.addEventListener("keydown", (event) => {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (!step) return;
  event.preventDefault();
  select(current + step);
});

document.querySelector("button")?.addEventListener("click", ({ target }) => {
  const [pages, text] = ["pages", "text"].map((id) => document.getElementById(id));
  [pages.hidden, text.hidden] = [text.hidden, pages.hidden];
  target.textContent = pages.hidden ? "Show pages" : "Show parsed text";
  select(current);
});
