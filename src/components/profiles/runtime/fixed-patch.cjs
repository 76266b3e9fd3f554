// Gives every pod the same patch.
"use strict";
const PATCH = JSON.parse(process.env.SETTINGS ?? "");

module.exports = () => PATCH;
