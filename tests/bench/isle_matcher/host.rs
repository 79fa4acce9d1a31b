// The twin of host.cpp.in, for the matcher that ISLE's compiler writes. It allocates nothing while
// it matches.
#![allow(warnings)]
extern crate alloc;
mod matcher;
use matcher::{Binary::*, Unary::*, *};

const MAX_ISLE_RETURNS: usize = usize::MAX;

#[derive(Clone, Copy)]
pub enum Inst {
    Const { k: u32 },
    One { op: Unary, x: u32 },
    Two { op: Binary, x: u32, y: u32 },
    Select { c: u32, x: u32, y: u32 },
}

struct Node {
    inst: Inst,
    next: u32,
    width: u8,
}

const _: () = assert!(size_of::<Node>() == 24);

struct Host {
    nodes: Vec<Node>,
}

#[derive(Default)]
struct Cursor(u32);

impl ContextIter for Cursor {
    type Context = Host;
    type Output = (u8, Inst);
    fn next(&mut self, host: &mut Host) -> Option<(u8, Inst)> {
        let node = host.nodes.get(self.0 as usize).filter(|_| self.0 != 0)?;
        self.0 = node.next;
        Some((node.width, node.inst))
    }
}

impl IntoContextIter for Cursor {
    type Context = Host;
    type Output = (u8, Inst);
    type IntoIter = Cursor;
    fn into_context_iter(self) -> Cursor {
        self
    }
}

impl Context for Host {
    type each_returns = Cursor;
    fn first(&mut self, value: u32) -> Option<(u8, Inst)> {
        self.nodes.get(value as usize).map(|node| (node.width, node.inst))
    }
    fn each(&mut self, value: u32, cursor: &mut Cursor) {
        cursor.0 = value;
    }
    fn power_of_two(&mut self, k: u32) -> Option<u32> {
        (k != 0 && k & (k - 1) == 0).then(|| k.trailing_zeros())
    }
    fn narrow(&mut self, width: u8) -> Option<u32> {
        32u32.checked_sub(width.into())
    }
    fn emit(&mut self, rule: u32, a: u32, b: u32) -> u64 {
        ((rule as u64) << 32 | a as u64) * 31 + b as u64
    }
    fn number(&mut self, value: u32) -> u32 {
        value
    }
}

#[derive(Default)]
struct Total {
    count: usize,
    sum: u64,
}

impl Extend<u64> for Total {
    fn extend<I: IntoIterator<Item = u64>>(&mut self, results: I) {
        for result in results {
            self.count += 1;
            self.sum = self.sum.wrapping_add(result);
        }
    }
}

impl Length for Total {
    fn len(&self) -> usize {
        self.count
    }
}

fn read_node(line: String) -> Node {
    let numbers: Vec<u32> = line.split(' ').map(|word| word.parse().unwrap()).collect();
    let [width, next, kind, a, b, c] = numbers[..] else { panic!("bad node: {line}") };
    let unary = [Neg, Not, Abs, Clz, Widen, Narrow];
    let binary = [Add, Sub, Mul, Div, And, Or, Xor, Shl, Shr, Rotl, Min, Max, Equal, Less];
    let inst = match kind {
        0 => Inst::Const { k: a },
        1 => Inst::One { op: unary[a as usize], x: b },
        2 => Inst::Two { op: binary[a as usize], x: b, y: c },
        _ => Inst::Select { c: a, x: b, y: c },
    };
    Node { inst, next, width: width as u8 }
}

fn main() {
    let words: Vec<String> = std::env::args().collect();
    let nodes = std::io::stdin().lines().map(|line| read_node(line.unwrap())).collect();
    let mut host = Host { nodes };
    let is_multi = words[1] == "simplify";
    let mut total = Total::default();
    for _ in 0..words[2].parse().unwrap() {
        for value in 1..host.nodes.len() as u32 {
            if is_multi {
                constructor_simplify(&mut host, value, &mut total);
            } else {
                total.extend(constructor_lower(&mut host, value));
            }
        }
    }
    println!("{} {}", total.count, total.sum);
}
