// Prints a page as its scripts leave it, and fails if one of them throws.
const {JSDOM, VirtualConsole} = require("jsdom");

const virtualConsole = new VirtualConsole().on("jsdomError", error => {
  console.error(error);
  process.exitCode = 1;
});
JSDOM.fromFile(process.argv[2], {runScripts: "dangerously", virtualConsole})
  .then(page => console.log(page.serialize()));
