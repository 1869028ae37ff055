import { prove, TIMEOUT } from './prove';

const crate = (name: string, rest = '') => `[package]\nname = "${name}"\nversion = "0.1.0"\nedition = "2021"\n${rest}`;
const cart = (body: string) => `pub fn total(prices: &[u32]) -> u32 {
    ${body}
}

#[test]
fn adds() {
    assert!(total(&[2, 3]) == 5, "The total is {}", total(&[2, 3]));
}
`;
const main = (greeting: string) => `fn main() {\n    println!("{} {}", ${greeting}, cart::total(&[1, 2]));\n}\n`;

test(
  'a Cargo workspace with a root package',
  () =>
    prove({
      programs: ['cargo', 'cc'],
      files: {
        '.gitignore': 'target\n*.generated\n',
        'Cargo.toml': crate('shop', '[dependencies]\ncart = { path = "crates/cart" }\n[workspace]\n'),
        'src/main.rs': main('"Total"'),
        'crates/cart/Cargo.toml': crate('cart'),
        'crates/cart/src/lib.rs': cart('prices[0] + prices[1]'),
      },
      developed: 'cargo build',
      shell: 'export CARGO_TARGET_DIR="$PWD/target"',
      tasks: {
        // The root package's tests would still pass.
        sum: {
          broken: { 'crates/cart/src/lib.rs': cart('prices.iter().product()') },
          symptom: 'The total is 6',
          mended: { 'crates/cart/src/lib.rs': cart('prices.iter().sum()') },
        },
        // It builds in the agent's workspace, thanks to a file that is never committed.
        greeting: {
          broken: { 'src/main.rs': main('include_str!("greeting.generated")') },
          leaves: 'echo Hello > src/greeting.generated && cargo build',
          symptom: "couldn't read",
          mended: { 'src/main.rs': main('"Hello"') },
        },
      },
      fresh: 'cargo test; cd crates/cart; cargo test',
    }),
  TIMEOUT,
);
