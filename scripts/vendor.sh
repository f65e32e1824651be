#!/bin/sh
# Rebuilds static/vendor/ from the versions pinned in package.json. Run `npm ci` first.
set -eu
cd "$(dirname "$0")/.."
out=static/vendor
rm -rf "$out"
mkdir -p "$out"

# Each library becomes one ES module with no bare import, which the dashboard's CSP could not map.
# The same lines, saved as NAME.d.ts, give the type checker the library's own types.
vendor() {
    echo "$2" > "$out/$1.d.ts"
    echo "$2" | node_modules/.bin/esbuild --bundle --minify --format=esm --target=es2020 \
        --banner:js="/* Licences and versions: LICENSES.txt, in this folder. */" --outfile="$out/$1.js"
}

vendor preact 'export { Component, render } from "preact";
export { useEffect, useId, useLayoutEffect, useRef, useState } from "preact/hooks";
export { html } from "htm/preact";'
vendor uplot 'export { default } from "uplot";'
cp node_modules/uplot/dist/uPlot.min.css "$out/uplot.css"

for name in preact htm uplot; do
    echo "==== $name $(node -p "require('./node_modules/$name/package.json').version") ===="
    echo
    cat "node_modules/$name/LICENSE"
    echo
done > "$out/LICENSES.txt"
