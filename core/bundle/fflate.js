// What the page may import from static/vendor/fflate.js, which the build makes from this file.

export { unzlibSync } from "fflate";
