// A note's own page shows its pin in the trace.

import { drawPin } from "./pins.js";

const pin = JSON.parse(document.getElementById("pin").textContent);
drawPin(document.querySelector(".stage"), pin, { reveal: true });
