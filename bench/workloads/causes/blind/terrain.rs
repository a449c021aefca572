//! Builds a height map, lights it and reports on the slopes.
use std::thread;

const SIDE: usize = 1024;
const REACH: usize = 380;

fn lattice(x: usize, y: usize) -> f32 {
    let mut h = (x as u32).wrapping_mul(374_761_393) ^ (y as u32).wrapping_mul(668_265_263);
    h = (h ^ (h >> 13)).wrapping_mul(1_274_126_177);
    (h >> 16) as f32 / 65536.0
}

fn noise(x: f32, y: f32) -> f32 {
    let (ix, iy) = (x as usize, y as usize);
    let (fx, fy) = (x - ix as f32, y - iy as f32);
    let top = lattice(ix, iy) * (1.0 - fx) + lattice(ix + 1, iy) * fx;
    let bottom = lattice(ix, iy + 1) * (1.0 - fx) + lattice(ix + 1, iy + 1) * fx;
    top * (1.0 - fy) + bottom * fy
}

fn raise_rows(first: usize, out: &mut [f32]) {
    for (i, cell) in out.iter_mut().enumerate() {
        let (x, y) = ((i % SIDE) as f32, (first + i / SIDE) as f32);
        let mut scale = 1.0 / 256.0;
        for _ in 0..24 {
            *cell += noise(x * scale, y * scale) / (scale * 40.0);
            scale *= 1.16;
        }
    }
}

fn shade_rows(heights: &[f32], first: usize, out: &mut [f32]) {
    for (i, cell) in out.iter_mut().enumerate() {
        let (x, y) = (i % SIDE, first + i / SIDE);
        let here = heights[y * SIDE + x];
        let mut horizon = 0.0f32;
        for step in 1..REACH {
            let rise = heights[y * SIDE + (x + step) % SIDE] - here;
            horizon = (horizon * 0.998 + 0.0001).max(rise / step as f32);
        }
        *cell = 1.0 / (1.0 + horizon);
    }
}

fn slope_rows(heights: &[f32], first: usize, out: &mut [f32]) {
    for (i, cell) in out.iter_mut().enumerate() {
        let (x, y) = (i % SIDE, first + i / SIDE);
        let here = heights[y * SIDE + x];
        let east = heights[y * SIDE + (x + 1) % SIDE] - here;
        let south = heights[(y + 1) % SIDE * SIDE + x] - here;
        *cell = east.hypot(south).atan();
    }
}

fn in_bands(out: &mut [f32], work: impl Fn(usize, &mut [f32]) + Sync) {
    thread::scope(|scope| {
        for (band, rows) in out.chunks_mut(SIDE * SIDE / 2).enumerate() {
            let work = &work;
            scope.spawn(move || work(band * SIDE / 2, rows));
        }
    });
}

fn mean(values: &[f32]) -> f64 {
    values.iter().map(|&v| f64::from(v)).sum::<f64>() / values.len() as f64
}

fn main() {
    let mut heights = vec![0.0; SIDE * SIDE];
    let mut light = vec![0.0; SIDE * SIDE];
    let mut slopes = vec![0.0; SIDE * SIDE];
    in_bands(&mut heights, raise_rows);
    shade_rows(&heights, 0, &mut light);
    in_bands(&mut slopes, |first, rows| slope_rows(&heights, first, rows));
    println!("light {:.4}, slope {:.4}", mean(&light), mean(&slopes));
}
