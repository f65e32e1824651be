// Builds the scripts that counted pages load: `node scripts/build.js [FOLDER]`.

import { mkdirSync, writeFileSync } from "node:fs";
import { transformSync } from "@babel/core";
import { buildSync } from "esbuild";
import { minify } from "terser";
import uglify from "uglify-js";

const folder = process.argv[2] ?? "static/min";

function bundle(name) {
  const options = { bundle: true, format: "esm", target: "es2018", minifySyntax: true, tsconfigRaw: {} };
  return buildSync({ ...options, entryPoints: [`static/${name}.js`], write: false }).outputFiles[0].text;
}

/** A Babel plugin that puts named numbers in their places, which neither esbuild nor terser does across modules. */
function inlineConstants() {
  const VariableDeclarator = (path) => {
    const { id, init } = path.node;
    if (!/^[A-Z_]{2,}$/.test(id.name) || init.type !== "NumericLiteral") return;
    for (const use of path.scope.getBinding(id.name).referencePaths) use.replaceWith(init);
    path.remove();
  };
  return { visitor: { Program: (program) => program.traverse({ VariableDeclarator }) } };
}

/** Only the syntax changes. The sources do without `for…of` and `...`, whose helpers would cost 500 bytes. */
function toEs5(code) {
  const older = transformSync(code, {
    targets: { ie: "9" },
    assumptions: { ignoreFunctionLength: true, ignoreToPrimitiveHint: true, setComputedProperties: true },
    presets: [["@babel/preset-env", { modules: false, exclude: ["transform-typeof-symbol"] }]],
    plugins: [inlineConstants],
    configFile: false,
  }).code;
  return `try { (function () { ${older} })() } catch (error) {}`;
}

async function minified(code, ecma) {
  return (await minify(code, { ecma, compress: { passes: 3, pure_getters: ecma === 5 }, mangle: true })).code;
}

/** A second minifier finds another 80 bytes, which the tracker's budget needs. */
async function forOldBrowsers(name) {
  const code = await minified(toEs5(bundle(name)), 5);
  return uglify.minify(code, {
    module: false,
    compress: { passes: 3, inline: 1, hoist_funs: true, comparisons: false },
  }).code;
}

mkdirSync(folder, { recursive: true });
writeFileSync(`${folder}/tracker.js`, await forOldBrowsers("tracker"));
writeFileSync(`${folder}/articles.js`, await forOldBrowsers("articles"));
writeFileSync(`${folder}/counter.js`, await minified(bundle("counter"), 2018));
