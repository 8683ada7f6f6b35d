// Shorthands for Web Audio's nodes. Those that make sound are started at once.

const NOISE_SECONDS = 2;
const noises = new WeakMap();

export const gain = (context, value = 0) => new GainNode(context, { gain: value });

export const filter = (context, type, frequency, Q = 0.7) =>
  new BiquadFilterNode(context, { type, frequency, Q });

export function tone(context, type, frequency) {
  const node = new OscillatorNode(context, { type, frequency });
  node.start();
  return node;
}

/** White noise. Each starts at a place of its own, so that two don't cancel or ring. */
export function noise(context) {
  if (!noises.has(context)) {
    const { sampleRate } = context;
    const buffer = new AudioBuffer({ length: NOISE_SECONDS * sampleRate, sampleRate });
    buffer.copyToChannel(
      Float32Array.from({ length: buffer.length }, () => Math.random() * 2 - 1),
      0,
    );
    noises.set(context, buffer);
  }
  const node = new AudioBufferSourceNode(context, { buffer: noises.get(context), loop: true });
  node.start(0, Math.random() * NOISE_SECONDS);
  return node;
}

/** Connects each to the next, and returns the last. */
export const chain = (...nodes) => nodes.reduce((from, to) => from.connect(to) ?? to);
