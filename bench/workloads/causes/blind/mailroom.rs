//! Routes support tickets to teams and hands them over in batches.
use std::thread;
use std::time::Duration;

const TICKETS: u64 = 50_000;
const BATCH: usize = 1_000;

#[derive(Clone)]
struct Rule {
    team: String,
    topics: Vec<String>,
    products: u64,
}

struct Ticket {
    product: u32,
    body: Vec<u8>,
}

struct Router {
    rules: Vec<Rule>,
}

impl Router {
    fn load() -> Router {
        let rules = (0..64)
            .map(|i| Rule {
                team: format!("team-{i}"),
                topics: (0..6).map(|t| format!("topic-{}", i * 6 + t)).collect(),
                products: 1 << i,
            })
            .collect();
        Router { rules }
    }

    fn pick_queue(&self, ticket: &Ticket) -> usize {
        let rules = self.rules.to_vec();
        let bit = 1u64 << ticket.product;
        let found = rules.iter().find(|rule| rule.products & bit != 0);
        found.map_or(0, |rule| rule.team.len() + rule.topics.len())
    }
}

fn receive(id: u64, ticket: &mut Ticket) {
    let mut state = id.wrapping_mul(0x9E37_79B9_7F4A_7C15) | 1;
    ticket.body.clear();
    for _ in 0..900 {
        state ^= state << 13;
        state ^= state >> 7;
        state ^= state << 17;
        ticket.body.push(b'a' + (state % 26) as u8);
    }
    ticket.product = (state >> 58) as u32;
}

fn fingerprint(body: &[u8]) -> u64 {
    body.iter().fold(0xCBF2_9CE4_8422_2325, |hash, &byte| {
        (hash ^ u64::from(byte)).wrapping_mul(0x0100_0000_01B3)
    })
}

fn hand_over(batch: &mut Vec<(usize, u64)>) -> u64 {
    batch.sort_unstable();
    let receipt = batch.drain(..).fold(0, |sum: u64, (queue, print)| {
        sum.rotate_left(queue as u32) ^ print
    });
    thread::sleep(Duration::from_millis(8));
    receipt
}

fn main() {
    let router = Router::load();
    let mut ticket = Ticket {
        product: 0,
        body: Vec::new(),
    };
    let mut batch = Vec::with_capacity(BATCH);
    let mut receipts = 0;
    for id in 0..TICKETS {
        receive(id, &mut ticket);
        batch.push((router.pick_queue(&ticket), fingerprint(&ticket.body)));
        if batch.len() == BATCH {
            receipts ^= hand_over(&mut batch);
        }
    }
    println!("{TICKETS} tickets routed, receipt {receipts:016x}");
}
