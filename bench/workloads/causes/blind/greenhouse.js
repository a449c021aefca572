'use strict';
// Simulates the climate of a greenhouse and saves a summary of the season.
const fs = require('node:fs/promises');
const path = require('node:path');

const SIDE = 128;
const CELLS = SIDE * SIDE;
const STEPS = 4500;

function addSunlight(heat, shade, step) {
  const sun = Math.max(0, Math.sin(step / 46));
  for (let i = 0; i < CELLS; i++) {
    heat[i] += (0.2 * sun) / (1 + shade[i]) - 0.01 * (heat[i] - 14);
  }
}

function spreadHeat(heat, next) {
  for (let i = SIDE; i < CELLS - SIDE; i++) {
    next[i] = 0.6 * heat[i] + 0.1 * (heat[i - 1] + heat[i + 1] + heat[i - SIDE] + heat[i + SIDE]);
  }
}

function waterBeds(moisture, heat) {
  let litres = 0;
  for (let i = 0; i < CELLS; i++) {
    moisture[i] -= 0.0002 * heat[i] * Math.sqrt(moisture[i]);
    if (moisture[i] < 0.3) {
      moisture[i] += 0.5;
      litres++;
    }
  }
  return litres;
}

function growPlants(shade, heat, moisture) {
  for (let i = 0; i < CELLS; i++) {
    const stress = (heat[i] - 22) * (heat[i] - 22);
    shade[i] += (0.002 * moisture[i] * (1 - shade[i])) / (1 + 0.05 * stress);
  }
}

function meanOf(values) {
  let sum = 0;
  for (let i = 0; i < values.length; i++) sum += values[i];
  return sum / values.length;
}

async function main() {
  let heat = new Float64Array(CELLS).fill(16);
  let next = new Float64Array(CELLS).fill(16);
  const moisture = Float64Array.from(heat, (_, i) => 0.4 + (i % 97) / 200);
  const shade = new Float64Array(CELLS).fill(0.05);
  const season = [];
  for (let step = 0; step < STEPS; step++) {
    addSunlight(heat, shade, step);
    spreadHeat(heat, next);
    [heat, next] = [next, heat];
    const litres = waterBeds(moisture, heat);
    growPlants(shade, heat, moisture);
    season.push([litres, meanOf(heat), meanOf(moisture)]);
  }
  const file = path.join(process.env.CASE_DIR, `season-${process.pid}.json`);
  await fs.writeFile(file, JSON.stringify(season));
  const { size } = await fs.stat(file);
  await fs.unlink(file);
  console.log(`canopy ${meanOf(shade).toFixed(3)}, summary of ${size} bytes`);
}

main();
