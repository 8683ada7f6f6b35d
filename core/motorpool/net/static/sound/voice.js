// The lasting sounds of one vehicle: engine, rotor, tires, the rush of its speed, and siren.

import { chain, filter, gain, noise, tone } from "./nodes.js";

const GLIDE_SECONDS = 0.06;
const FADE_SECONDS = 0.5;
// The harmonics of one turn of the crank. Firing is the second, and the odd ones make it uneven.
const HARMONICS = [
  0, 0.35, 1, 0.3, 0.7, 0.2, 0.5, 0.12, 0.36, 0.1, 0.24, 0.06, 0.2, 0.05, 0.14, 0, 0.1,
];

export class Voice {
  #context;
  #sources;
  #output;
  #parameters;

  constructor(context, destination) {
    const [crank, hiss] = [tone(context, "sine", 20), noise(context)];
    const imag = HARMONICS.map((strength, index) => strength * (index % 3 ? 1 : -1));
    crank.setPeriodicWave(new PeriodicWave(context, { imag }));
    const [whine, blades] = [tone(context, "triangle", 200), tone(context, "sawtooth", 12)];
    const [screech, wobble] = [tone(context, "triangle", 900), tone(context, "sine", 23)];
    const [wail, sweep] = [tone(context, "square", 950), tone(context, "triangle", 0.4)];
    const [engine, motor, rotor, squeal, rush, siren, volume] = Array.from({ length: 7 }, () =>
      gain(context),
    );
    const [muffler, wind] = [filter(context, "lowpass", 400, 2), filter(context, "lowpass", 500)];
    const [breath, chop] = [gain(context), gain(context, 0.8)];

    chain(crank, muffler, engine, volume);
    // Noise that pulses with the crank is the rasp of the exhaust.
    chain(crank, gain(context, 0.9), breath.gain);
    chain(hiss, breath, muffler);
    chain(whine, motor, volume);
    chain(blades, gain(context, -0.8), chop.gain);
    chain(hiss, filter(context, "lowpass", 420, 3), chop, gain(context, 3), rotor, volume);
    chain(wobble, gain(context, 35), screech.frequency);
    chain(screech, gain(context, 0.35), squeal, volume);
    chain(hiss, filter(context, "bandpass", 1500, 6), gain(context, 3), squeal);
    chain(hiss, wind, rush, volume);
    chain(sweep, gain(context, 330), wail.frequency);
    chain(wail, filter(context, "lowpass", 2200), siren, volume);
    this.#output = chain(volume, new StereoPannerNode(context));
    this.#output.connect(destination);

    this.#context = context;
    this.#sources = [crank, hiss, whine, blades, screech, wobble, wail, sweep];
    this.#parameters = {
      volume: volume.gain,
      pan: this.#output.pan,
      engine: engine.gain,
      crankHz: crank.frequency,
      mufflerHz: muffler.frequency,
      motor: motor.gain,
      motorHz: whine.frequency,
      rotor: rotor.gain,
      bladeHz: blades.frequency,
      squeal: squeal.gain,
      rush: rush.gain,
      rushHz: wind.frequency,
      siren: siren.gain,
    };
  }

  /** Glides to these values of its parameters. */
  set(values) {
    for (const name in values)
      this.#parameters[name].setTargetAtTime(
        values[name],
        this.#context.currentTime,
        GLIDE_SECONDS,
      );
  }

  stop() {
    this.set({ volume: 0 });
    for (const source of this.#sources) source.stop(this.#context.currentTime + FADE_SECONDS);
    this.#sources[0].onended = () => this.#output.disconnect();
  }
}
