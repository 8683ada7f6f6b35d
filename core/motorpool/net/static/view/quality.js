// Draws fewer pixels and shadows while frames are slow, and more again when they are fast.

/**
 * `pixels` multiplies the screen's density, and `shadows` is the side of the shadow map. `tolerance`
 * is how far the drawn ground may be from the true one, for each metre from the eye.
 */
const LEVELS = [
  { pixels: 1, shadows: 2048, tolerance: 0.004 },
  { pixels: 0.75, shadows: 2048, tolerance: 0.005 },
  { pixels: 0.6, shadows: 1024, tolerance: 0.007 },
  { pixels: 0.5, shadows: 0, tolerance: 0.01 },
];
const [SLOW_SECONDS, FAST_SECONDS] = [1 / 42, 1 / 55];
const [WINDOW_SECONDS, LEAST_FRAMES] = [1.5, 6];
const FIRST_WAIT_SECONDS = 15;
const LEAST_GAIN = 0.85;

export class Quality {
  #index;
  #isFixed;
  #frames = [];
  #elapsed = 0;
  #fastSeconds = 0;
  #waitSeconds = FIRST_WAIT_SECONDS;
  #bestLevelsFrame = 0;
  #slowSeconds = SLOW_SECONDS;

  /** @param {string | null} choice "high" or "low" fixes the level. */
  constructor(choice) {
    this.#index = choice === "low" ? LEVELS.length - 1 : 0;
    this.#isFixed = choice === "low" || choice === "high";
  }

  get level() {
    return LEVELS[this.#index];
  }

  /** Takes the time between two frames. It goes by the median, so one long frame changes nothing. */
  observe(seconds) {
    if (this.#isFixed) return;
    const frames = this.#frames;
    frames.push(seconds);
    this.#elapsed += seconds;
    if (this.#elapsed < WINDOW_SECONDS || frames.length < LEAST_FRAMES) return;
    this.#judge(frames.sort((a, b) => a - b)[frames.length >> 1]);
    frames.length = this.#elapsed = 0;
  }

  #judge(frame) {
    if (!this.#index) this.#bestLevelsFrame = frame;
    this.#fastSeconds = frame < FAST_SECONDS ? this.#fastSeconds + this.#elapsed : 0;
    if (this.#index && this.#fastSeconds > this.#waitSeconds) {
      // Each try waits longer, or a machine on the brink would change back and forth for good.
      [this.#fastSeconds, this.#waitSeconds] = [0, 2 * this.#waitSeconds];
      this.#index--;
    } else if (frame > this.#slowSeconds && this.#index < LEVELS.length - 1) this.#index++;
    else if (frame > this.#slowSeconds && frame > this.#bestLevelsFrame * LEAST_GAIN) {
      // Drawing less gained nothing, as when a browser saves its battery at 30 frames a second.
      [this.#index, this.#slowSeconds] = [0, frame / LEAST_GAIN];
    }
  }
}
