import { prove, TIMEOUT } from './prove';
import { wheels } from './toolchains';

const total = (body: string) => `def total(prices):\n    return ${body}\n`;
const pyproject = (command: string) => `[build-system]
requires = ["setuptools"]
build-backend = "setuptools.build_meta"

[project]
name = "shop"
version = "1.0"
scripts = { shop = "${command}" }

[dependency-groups]
dev = ["pytest"]
`;

test(
  'a Python src layout, from a shell with its editable virtualenv active',
  () =>
    prove({
      programs: ['python3'],
      // Compiling every module of every package would take most of each install's time.
      env: { PIP_FIND_LINKS: wheels(), PIP_COMPILE: 'false' },
      reads: [wheels()],
      files: {
        '.gitignore': '.venv\n__pycache__\n*.egg-info\n',
        '.flake8': '[flake8]\nmax-line-length = 100\n',
        'pyproject.toml': pyproject('shop:main'),
        'src/shop/__init__.py': 'def main():\n    print("open")\n',
        'src/shop/cart.py': total('prices[0] + prices[1]'),
        'tests/test_shop.py': `import subprocess

from shop.cart import total


def test_total():
    assert total([2, 3]) == 5


def test_command():
    assert subprocess.check_output(["shop"], text=True) == "open\\n"
`,
      },
      developed: 'python3 -m venv .venv; .venv/bin/pip install -e . pytest',
      shell: '. .venv/bin/activate; export PYTHONPATH="$PWD/src"',
      tasks: {
        // The checkout's code, to which the shell's variables lead, would still pass.
        sum: {
          broken: { 'src/shop/cart.py': total('max(prices)') },
          symptom: 'assert 3 == 5',
          mended: { 'src/shop/cart.py': total('sum(prices)') },
        },
        // So would the `shop` program in the checkout's virtualenv, or in one that setup made earlier.
        command: {
          broken: { 'pyproject.toml': pyproject('shop:start') },
          symptom: "cannot import name 'start'",
          mended: { 'src/shop/__init__.py': 'def start():\n    print("open")\n' },
        },
      },
      fresh: 'python3 -m venv .venv; . .venv/bin/activate; pip install -e . pytest flake8; flake8 src tests; pytest',
    }),
  TIMEOUT,
);
