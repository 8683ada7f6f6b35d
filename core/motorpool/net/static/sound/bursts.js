// Sounds that happen once. Each plays into `out`, and returns its sources and its length.

import { chain, filter, gain, noise, tone } from "./nodes.js";

/** A gain that jumps to `peak`, stays for `held` seconds, and dies away within `seconds` more. */
function envelope(context, peak, seconds, held = 0) {
  const [node, now] = [gain(context), context.currentTime];
  node.gain.setTargetAtTime(peak, now, 0.002);
  node.gain.setTargetAtTime(0, now + 0.01 + held, seconds / 6);
  return node;
}

function falling(node, to, seconds) {
  node.frequency.setTargetAtTime(to, node.context.currentTime, seconds / 3);
  return node;
}

/** `force`, from 0 to 1, turns a dull bump into a crunch with ringing metal. */
export function crash(context, out, { force }) {
  const seconds = 0.25 + 0.6 * force;
  const [thud, crunch] = [falling(tone(context, "triangle", 150), 45, 0.2), noise(context)];
  chain(thud, envelope(context, 0.6 + 0.6 * force, 0.3), out);
  const muffle = falling(filter(context, "lowpass", 900 + 5000 * force), 500, seconds);
  chain(crunch, muffle, envelope(context, 0.8 + force, seconds), out);
  for (const hz of [430, 1130, 2470]) {
    const panel = filter(context, "bandpass", hz * (0.8 + 0.4 * Math.random()), 25);
    chain(crunch, panel, envelope(context, 4 * force, seconds), out);
  }
  return { sources: [thud, crunch], seconds };
}

export function explosion(context, out) {
  const seconds = 2.5;
  const [boom, roar] = [falling(tone(context, "sine", 110), 28, 0.8), noise(context)];
  chain(boom, envelope(context, 0.9, 1.4), out);
  const muffle = falling(filter(context, "lowpass", 3500), 140, 1.2);
  chain(roar, muffle, envelope(context, 2, seconds, 0.1), out);
  return { sources: [boom, roar], seconds };
}

/** Two notes a major third apart. `depth` above 1 lowers them, for a large vehicle. */
export function horn(context, out, { depth }) {
  const sources = [415, 520].map((hz) => tone(context, "sawtooth", hz / depth));
  const bell = filter(context, "lowpass", 2000, 3);
  for (const source of sources) source.connect(bell);
  chain(bell, envelope(context, 0.2, 0.1, 0.38), out);
  return { sources, seconds: 0.5 };
}
