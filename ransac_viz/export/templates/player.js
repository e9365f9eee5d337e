// Steps through the output of export/playlist.py. `drawPicture(index)` displays one of its pictures.
class Player extends EventTarget {
  constructor(root, drawPicture) {
    super();
    Object.assign(this, { root, drawPicture, steps: [], index: 0, isPlaying: false });
    this.quizPhase = null; // "question" or "answer", of the step at `index`
    this.answeredIndices = new Set();
    this.findElement = (selector) => root.querySelector(selector);
    this.scrubber = this.findElement(".scrubber input");
    this.quizSwitch = this.findElement(".quiz input");
    this.overlay = this.findElement(".blank");
    this.reducedMotion = matchMedia("(prefers-reduced-motion: reduce)");

    for (const button of root.querySelectorAll("[data-action]")) {
      button.addEventListener("click", () => this.runAction(button.dataset.action));
    }
    this.findButton("toggleFullscreen").hidden = !document.fullscreenEnabled;
    this.overlay.addEventListener("click", () => this.toggleBlank());
    guardSliderFromScroll(this.scrubber);
    this.scrubber.addEventListener("input", () => this.seekStep(this.scrubber.valueAsNumber));
    this.quizSwitch.addEventListener("change", () => this.revealAnswer());
  }

  get current() { return this.steps[this.index][this.quizPhase] ?? this.steps[this.index]; }
  get isAtEnd() { return this.index === this.steps.length - 1 && this.quizPhase !== "question"; }

  findButton(action) { return this.findElement(`[data-action="${action}"]`); }

  loadSteps(steps, startIndex = 0) {
    this.steps = steps;
    this.answeredIndices.clear();
    this.scrubber.max = steps.length - 1;
    this.findElement(".quiz").hidden = !steps.some((step) => step.question);
    this.findButton("seekNextBest").hidden = !steps.some((step) => step.is_new_best);
    this.findElement(".best-markers").replaceChildren(...steps.flatMap((step, index) => {
      const marker = document.createElement("i");
      marker.style.left = `${(100 * index) / (steps.length - 1)}%`;
      return step.is_new_best ? [marker] : [];
    }));
    this.seekStep(startIndex);
  }

  // While the screen is blank, any action only restores it.
  runAction(action) {
    if (!this.overlay.hidden) this.toggleBlank();
    else if (this.steps.length && action !== END_BLANK) this[action]();
  }

  // The actions of keys and buttons.

  play() {
    this.isPlaying = true;
    if (this.isAtEnd || this.quizPhase === "question") this.advanceStep();
    else if (this.index === 0 && !this.elapsedMs) this.enterStep(0, { isInTransition: !this.reducedMotion.matches });
    else this.updatePlayback();
  }

  pause() {
    this.isPlaying = false;
    this.updatePlayback();
  }

  stepForward() {
    if (this.isAtEnd) return void this.dispatchEvent(new Event("pastend"));
    this.isPlaying = false;
    this.advanceStep();
  }

  stepBack() {
    if (this.index === 0 && !this.isPlaying) this.dispatchEvent(new Event("paststart"));
    this.seekStep(this.index - 1);
  }

  seekFirst() { this.seekStep(0); }
  seekLast() { this.seekStep(this.steps.length - 1); }
  togglePlayback() { this.isPlaying ? this.pause() : this.play(); }

  seekNextBest() {
    const nextIndex = this.steps.findIndex((step, index) => step.is_new_best && index > this.index);
    this.seekStep(nextIndex < 0 ? this.steps.length - 1 : nextIndex);
  }

  toggleBlank() {
    this.overlay.hidden = !this.overlay.hidden;
    this.pause();
  }

  toggleQuiz() {
    this.quizSwitch.checked = !this.quizSwitch.checked;
    this.revealAnswer();
  }

  toggleFullscreen() {
    if (document.fullscreenElement) document.exitFullscreen();
    else if (document.fullscreenEnabled) this.root.requestFullscreen();
  }

  // The state transitions.

  revealAnswer() {
    if (this.quizPhase !== "question") return;
    this.answeredIndices.add(this.index);
    this.enterStep(this.index, { quizPhase: "answer" });
  }

  // In a quiz, no route to a step reveals its count before its question.
  seekStep(targetIndex) {
    const index = Math.max(0, Math.min(targetIndex, this.steps.length - 1));
    const isUnanswered = this.quizSwitch.checked && this.steps[index]?.question && !this.answeredIndices.has(index);
    this.isPlaying = false;
    this.enterStep(index, { quizPhase: isUnanswered ? "question" : null });
  }

  advanceStep() {
    if (this.quizPhase === "question") return this.revealAnswer();
    const nextIndex = (this.index + 1) % this.steps.length;
    if (this.quizSwitch.checked && this.steps[nextIndex].question) {
      this.isPlaying = false;
      this.enterStep(nextIndex, { quizPhase: "question" });
    } else {
      this.enterStep(nextIndex, { isInTransition: !this.reducedMotion.matches });
    }
  }

  enterStep(index, { quizPhase = null, isInTransition = false } = {}) {
    Object.assign(this, { index, quizPhase, isInTransition, elapsedMs: 0, lastUpdateTime: null });
    if (!this.steps.length) return;
    const { caption, labels } = this.current;
    this.findElement(".picture").setAttribute("aria-label", labels || caption);
    // A screen reader announces every assignment, even of the same text.
    const captionElement = this.findElement(".caption");
    if (captionElement.textContent !== caption) captionElement.textContent = caption;
    const position = `${index + 1} / ${this.steps.length}`;
    this.scrubber.value = index;
    this.scrubber.setAttribute("aria-valuetext", position);
    this.findElement(".position").textContent = position;
    this.dispatchEvent(new Event("step"));
    this.updatePlayback();
  }

  // Draws the picture for the elapsed time and schedules the next, so a slow device drops frames.
  // A transition runs to its end even while paused.
  updatePlayback() {
    clearTimeout(this.timer);
    if (!this.steps.length) return;
    const { picture, duration_ms: durationMs, transition_ms: transitionMs } = this.current;
    const [now, speed] = [performance.now(), Number(this.findElement(".speed").value)];
    this.elapsedMs += (now - (this.lastUpdateTime ?? now)) * speed;

    let frameEndMs = 0;
    const frameIndex = this.isInTransition ? transitionMs.findIndex((ms) => (frameEndMs += ms) > this.elapsedMs) : -1;
    this.isInTransition = frameIndex >= 0;
    if (this.isAtEnd && !this.isInTransition) this.isPlaying = false;
    if (this.isPlaying && this.elapsedMs >= durationMs) return this.advanceStep();
    this.drawPicture(this.isInTransition ? picture - transitionMs.length + frameIndex : picture);
    this.updatePlayButton();

    this.lastUpdateTime = this.isInTransition || this.isPlaying ? now : null;
    if (this.lastUpdateTime === null) return;
    const delayMs = (this.isInTransition ? frameEndMs : durationMs) - this.elapsedMs;
    this.timer = setTimeout(() => this.updatePlayback(), Math.ceil(delayMs / speed));
  }

  updatePlayButton() {
    const [playButton, pauseButton] = [this.findButton("play"), this.findButton("pause")];
    const hadFocus = [playButton, pauseButton].includes(document.activeElement);
    [playButton.hidden, pauseButton.hidden] = [this.isPlaying, !this.isPlaying];
    if (hadFocus) (this.isPlaying ? pauseButton : playButton).focus({ preventScroll: true });
  }
}

// A browser moves a range input to wherever a touch starts, even if that touch then scrolls the page.
// This withholds the events of `input` until the touch proves to be a tap or a horizontal drag.
function guardSliderFromScroll(input) {
  const MIN_DRAG_PIXELS = 8;
  let touch = null;
  const releaseTouch = () => {
    const { value, isScroll } = touch ?? {};
    if (isScroll) return;
    touch = null;
    if (value === undefined) return;
    input.value = value;
    for (const type of ["input", "change"]) input.dispatchEvent(new Event(type, { bubbles: true }));
  };
  const withholdEvent = (event) => {
    if (!touch) return;
    event.stopImmediatePropagation();
    if (event.type === "input") [touch.value, input.value] = [input.value, touch.initialValue];
  };
  input.style.touchAction = "pan-y";
  for (const type of ["input", "change"]) input.addEventListener(type, withholdEvent, true);
  input.addEventListener("pointerdown", ({ pointerType, clientX }) => {
    touch = pointerType === "touch" ? { x: clientX, initialValue: input.value } : null;
  });
  input.addEventListener("pointermove", ({ clientX }) => {
    if (touch && Math.abs(clientX - touch.x) >= MIN_DRAG_PIXELS) releaseTouch();
  });
  input.addEventListener("pointerup", releaseTouch);
  input.addEventListener("pointercancel", () => touch && (touch.isScroll = true));
  for (const type of ["touchend", "touchcancel"]) input.addEventListener(type, () => setTimeout(() => (touch = null)));
}
