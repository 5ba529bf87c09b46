// A short message at the foot of the page, which leaves by itself.

const box = document.getElementById("toast");
let timer;

export function toast(sentence) {
  box.textContent = sentence;
  clearTimeout(timer);
  timer = setTimeout(() => box.replaceChildren(), 3000 + 50 * sentence.length);
}

if (box.textContent) toast(box.textContent);
