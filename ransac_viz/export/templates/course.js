// Keys control the most visible player, wherever the focus is. Beyond a player's last step they go
// to its question, and then to the next player. These keys scroll the page, except in full screen:
const SCROLLING_KEYS = ["ArrowUp", "ArrowDown", "Home", "End"];
const MIN_VISIBLE_FRACTION = 0.5;
const players = [...document.querySelectorAll("iframe")];
const questions = [...document.querySelectorAll("aside")];
let questionIndex = -1; // of the question that has the keys, if any

function getVisibleFraction(element) {
  const { top, bottom, height } = element.getBoundingClientRect();
  return (Math.min(bottom, innerHeight) - Math.max(top, 0)) / height;
}

// Of two players that are wholly visible, `preferredPlayer` comes first.
let preferredPlayer = players[0];
function findActivePlayer() {
  if (document.fullscreenElement) return document.fullscreenElement;
  const [mostVisible] = [preferredPlayer, ...players].toSorted((a, b) => getVisibleFraction(b) - getVisibleFraction(a));
  return getVisibleFraction(mostVisible) >= MIN_VISIBLE_FRACTION ? mostVisible : null;
}

function updateActiveElement() {
  if (questionIndex >= 0 && getVisibleFraction(questions[questionIndex]) <= 0) questionIndex = -1;
  const active = questions[questionIndex] ?? findActivePlayer();
  for (const element of [...players, ...questions]) element.classList.toggle("active", element === active);
  // A clicked player has the focus, and would still receive the keys when it is no longer active.
  const focused = document.activeElement;
  if (players.includes(focused) && focused !== active) document.querySelector("main").focus({ preventScroll: true });
}

async function showQuestion(index) {
  if (!questions[index]) return;
  if (document.fullscreenElement) await document.exitFullscreen();
  questions[index].scrollIntoView({ block: "nearest" });
  questionIndex = index;
  updateActiveElement();
}

function showPlayer(index) {
  if (!players[index]) return;
  [preferredPlayer, questionIndex] = [players[index], -1];
  preferredPlayer.parentElement.scrollIntoView();
  preferredPlayer.scrollIntoView({ block: "nearest" });
  updateActiveElement();
}

addKeyListener((action, key) => {
  const isScroll = SCROLLING_KEYS.includes(key) && !document.fullscreenElement;
  const player = findActivePlayer();
  // The target origin is "*" because a file: page has an opaque origin.
  if (isScroll || action === END_BLANK) {
    for (const each of players) each.contentWindow.postMessage(END_BLANK, "*");
    return false;
  }
  if (questionIndex >= 0 && action.startsWith("step")) return showPlayer(questionIndex + (action === "stepForward"));
  if (!player) return false;
  questionIndex = -1;
  updateActiveElement();
  // Full screen needs the user activation, which only this page has.
  if (action === "toggleFullscreen") document.fullscreenElement ? document.exitFullscreen() : player.requestFullscreen();
  player.contentWindow.postMessage(action === "toggleFullscreen" ? END_BLANK : action, "*");
});

addEventListener("message", ({ source, data }) => {
  const index = players.findIndex((player) => player.contentWindow === source);
  if (index >= 0 && data === "ransac-viz:pastend") showQuestion(index);
  if (index >= 0 && data === "ransac-viz:paststart") showQuestion(index - 1);
});
addEventListener("scroll", updateActiveElement);
