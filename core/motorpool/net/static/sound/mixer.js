// Plays a bounded number of voices and bursts, each as loud as its distance allows.

import { clamp } from "../maths.js";
import { chain, gain } from "./nodes.js";
import { Voice } from "./voice.js";

export const [MOST_VOICES, MOST_BURSTS] = [5, 8];
export const EARSHOT = 150;
const FULL_VOLUME_METRES = 8;
const MASTER_VOLUME = 0.6;

/** How something at `place` is heard by an `ear`, which has a position and a yaw. */
export function heardAt(ear, place, carries = 1) {
  const [dx, dz] = [place.x - ear.x, place.z - ear.z];
  const distance = Math.hypot(dx, place.y - (ear.y ?? place.y), dz) / carries;
  const near = Math.max(distance, FULL_VOLUME_METRES);
  return {
    volume: (FULL_VOLUME_METRES / near) * Math.max(1 - (distance / EARSHOT) ** 2, 0),
    pan: clamp((dx * Math.cos(ear.yaw) - dz * Math.sin(ear.yaw)) / carries / near, -1, 1) * 0.8,
  };
}

export class Mixer {
  #context;
  #input;
  #voices = new Map();
  #burstsEnd = [];

  constructor(context) {
    this.#context = context;
    // It keeps a pile-up from clipping.
    this.#input = new DynamicsCompressorNode(context, { threshold: -10, ratio: 16, knee: 6 });
    chain(this.#input, gain(context, MASTER_VOLUME), context.destination);
  }

  /** `sounds` lists [id, a voice's parameters], most important first. All others fade out. */
  sustain(sounds) {
    const wanted = new Map(sounds.slice(0, MOST_VOICES));
    for (const [id, voice] of this.#voices) {
      if (wanted.has(id)) continue;
      voice.stop();
      this.#voices.delete(id);
    }
    for (const [id, values] of wanted) {
      if (!this.#voices.has(id)) this.#voices.set(id, new Voice(this.#context, this.#input));
      this.#voices.get(id).set(values);
    }
  }

  /** Plays one of bursts.js. The last few places are kept for what is near. */
  play(burst, { volume, pan, ...options }) {
    const [context, now] = [this.#context, this.#context.currentTime];
    this.#burstsEnd = this.#burstsEnd.filter((end) => end > now);
    if (!volume || this.#burstsEnd.length >= MOST_BURSTS / (volume < 0.5 ? 2 : 1)) return;
    const [out, panner] = [gain(context, volume), new StereoPannerNode(context, { pan })];
    chain(out, panner, this.#input);
    const { sources, seconds } = burst(context, out, options);
    for (const source of sources) source.stop(now + seconds);
    sources[0].onended = () => panner.disconnect();
    this.#burstsEnd.push(now + seconds);
  }
}
