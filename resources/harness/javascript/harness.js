// Runs an answer and its tests inside the sandbox, and reports what happened on descriptor 3.
// The other files of this folder are put before it, as one script.

const fs = require("fs");
const Module = require("module");
const path = require("path");
const util = require("util");
const vm = require("vm");

const { token, ...job } = JSON.parse(fs.readFileSync("job.json", "utf8"));
fs.unlinkSync("job.json");
const { writeSync } = fs;
const { stringify } = JSON;
const { from: bytesOf } = Buffer;
const solutionPath = path.resolve("solution.js");
const brief = (value) => util.inspect(value, { depth: 4, breakLength: Infinity, maxStringLength: 400 }).slice(0, 2000);

function report(event) {
  const bytes = bytesOf.call(Buffer, `\n${token}${stringify(event)}\n`);
  for (let sent = 0; sent < bytes.length; ) sent += writeSync(3, bytes, sent);
}

function offerCommonJs() {
  const module = { exports: {} };
  const names = { require: Module.createRequire(solutionPath), module, exports: module.exports };
  Object.assign(globalThis, names, { __filename: solutionPath, __dirname: process.cwd() });
  return module;
}

// Returns a function that evaluates code where the answer's names can be seen, and what the answer exports.
async function load() {
  const source = fs.readFileSync(solutionPath, "utf8");
  let script;
  try {
    // A program is a CommonJS module, which may return at its top level.
    const options = { filename: "solution.js" };
    script = job.asProgram ? vm.compileFunction(source.replace(/^#!/, "//"), [], options) : new vm.Script(source, options);
  } catch (error) {
    if (!/^\s*(import|export)\b|\bawait\b/m.test(source)) throw error;
    return loadModule(source);
  }
  report({ event: "compiled" });
  if (job.asProgram) {
    process.argv[1] = solutionPath;
    return Module.runMain();
  }
  const module = offerCommonJs();
  script.runInThisContext();
  return [(code) => vm.runInThisContext(code, { filename: "tests.js" }), module.exports];
}

async function loadModule(source) {
  const key = `reach${Math.random().toString(36).slice(2)}`;
  const file = path.resolve("solution.mjs");
  fs.writeFileSync(file, `${source}\n;export const ${key} = (code) => eval(code);`);
  offerCommonJs();
  try {
    const exported = await import(file);
    report({ event: "compiled" });
    return [exported[key], exported];
  } catch (error) {
    if (!(error instanceof SyntaxError)) report({ event: "compiled" });
    throw error;
  } finally {
    fs.rmSync(file, { force: true });
  }
}

function entryPoint(evaluate, exported) {
  const [owner, method] = job.entryPoint.split(".");
  const declared = evaluate(`typeof ${owner} === "undefined" ? undefined : ${owner}`);
  const found = declared ?? [exported?.[owner], exported?.default, exported].find((each) => typeof each === "function");
  if (found === undefined) throw new ReferenceError(`the answer does not define ${owner}`);
  if (!method) return found;
  const instance = method in found ? found : new found();
  return instance[method].bind(instance);
}

function argumentsFor(callee, given) {
  if (!Array.isArray(given)) return given === null && callee.length === 0 ? [] : [given];
  const parameters = String(callee).replace(/=>[^]*/, "").split(")")[0];
  const takesOne = (callee.length === 1 || /\(.*=/.test(parameters)) && !parameters.includes(",");
  return takesOne && job.arities.some((count) => count !== 1) ? [given] : given;
}

// The host compares it with what is expected, which never enters the sandbox.
function described(result) {
  function plain(key) {
    const value = this[key]; // as it was before any toJSON
    if (typeof value === "bigint" && Number.isSafeInteger(Number(value))) return Number(value);
    const isData = ["string", "boolean"].includes(typeof value) || value === null || Number.isFinite(value);
    if (isData || Array.isArray(value) || Object.prototype.toString.call(value) === "[object Object]") return value;
    throw new TypeError("not JSON");
  }
  try {
    return { value: typeof result === "bigint" ? String(result) : stringify(result, plain) };
  } catch {
    return { actual: brief(result) };
  }
}

function explained(error) {
  if (!(error instanceof Error)) return `It threw ${brief(error)}`;
  const place = /(?:solution\.m?js|tests\.js):\d+/.exec(error.stack ?? "");
  return `${error.name}: ${error.message}`.slice(0, 1000).trim() + (place ? `\n${place[0]}` : "");
}

async function tryOut() {
  if (job.tests.some((each) => "code" in each)) trackHandles();
  const loaded = await load();
  report({ event: "loaded" });
  for (const test of job.tests) {
    let seen = {};
    try {
      const callee = job.entryPoint ? entryPoint(...loaded) : undefined;
      if ("code" in test) seen = await tryTestCode(test.code, loaded, callee);
      else seen = described(await callee(...argumentsFor(callee, test.input)));
    } catch (error) {
      seen = { error: explained(error) };
    }
    report({ event: "test", ...seen });
  }
  // A timer that the answer left running must not hold up the end.
  if (job.tests.length) setTimeout(() => process.exit(), 200).unref();
}

// Tells what the script prints from what the answer prints while the script runs it.
function watch(owner, name, text) {
  const real = owner[name];
  owner[name] = function watched(...parts) {
    const trace = {};
    Error.captureStackTrace(trace, watched);
    const caller = trace.stack.split("\n")[1] ?? "";
    if (/[ (]grader\.js:\d+:\d+\)?$/.test(caller) && !caller.includes("eval at")) report({ event: "said", text: text(parts) });
    return real.apply(owner, parts);
  };
}

function grade() {
  const { values } = job;
  offerCommonJs();
  Object.assign(globalThis, values, { get_input: () => values.test_input, get_answer: () => values.reference_answer });
  watch(console, "log", (parts) => `${util.format(...parts)}\n`);
  watch(process.stdout, "write", (parts) => String(parts[0]));
  vm.runInThisContext(job.script, { filename: "grader.js" });
  report({ event: "loaded" });
}

(async () => (job.script ? grade() : tryOut()))().catch((error) => {
  const lines = String(error?.stack ?? brief(error)).split("\n");
  console.error(lines.filter((line) => !/^\s+at /.test(line) || /(solution|grader)\.m?js/.test(line)).join("\n"));
  process.exit(1);
});
