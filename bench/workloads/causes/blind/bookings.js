'use strict';
// Turns hotel bookings into confirmation letters.
const crypto = require('node:crypto');

const ZONES = ['Europe/Lisbon', 'Asia/Tokyo', 'America/Denver'];

function makeBooking(id) {
  return {
    id,
    guest: `Guest ${id.toString(36)}`,
    zone: ZONES[id % ZONES.length],
    arrival: Date.UTC(2025, 0, 1) + id * 1800000,
    nights: 1 + (id % 13),
  };
}

function priceStay(booking) {
  let cents = 0;
  for (let night = 0; night < booking.nights; night++) {
    const day = new Date(booking.arrival + night * 86400000).getUTCDay();
    cents += day >= 5 ? 14900 : 11200;
  }
  return cents;
}

function arrivalText(booking) {
  const format = new Intl.DateTimeFormat('en-GB', { dateStyle: 'full', timeZone: booking.zone });
  return format.format(booking.arrival);
}

function composeLetter(booking) {
  const price = (priceStay(booking) / 100).toFixed(2);
  return `Dear ${booking.guest},\nwe expect you on ${arrivalText(booking)}.\nYour stay costs ${price}.\n`;
}

function signLetter(letter) {
  return crypto.createHmac('sha256', 'front-desk').update(letter).digest();
}

async function main() {
  let beats = 0;
  const heartbeat = setInterval(() => beats++, 100);
  let check = 0;
  for (let id = 0; id < 8000; id++) {
    check = (check * 31 + signLetter(composeLetter(makeBooking(id)))[0]) % 1000003;
    if (id % 500 === 0) await new Promise(setImmediate);
  }
  clearInterval(heartbeat);
  console.log(`letters signed, check ${check}, ${beats} beats`);
}

main();
