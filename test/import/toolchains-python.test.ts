import { type Project, proposalsFor, rerunFor } from './proposals';

const PACKAGE = '[project]\nname = "shop"\n';
const SOURCE = 'src/shop/cart.py';
const project = (pyproject = '', more: Project = {}): Project => ({
  'pyproject.toml': PACKAGE + pyproject,
  [SOURCE]: '',
  ...more,
});
const backend = (name: string, requires = name.split('.')[0]) =>
  `[build-system]\nrequires = ["${requires}"]\nbuild-backend = "${name}"\n`;
const pip = (...installs: string[]) =>
  ['python3 -m venv .venv', ...installs.map((words) => `.venv/bin/pip install ${words}`)].join(' && ');
const UV = { 'uv.lock': '' };

test.each<[string, Project, unknown]>([
  ['a package', project(), pip('pytest -e .')],
  ['only settings', { 'pyproject.toml': '[tool.ruff]' }, pip('pytest ruff')],
  [
    'extras for development, and one that has a linter',
    project('optional-dependencies = { test = [], docs = ["sphinx"], qa = ["MyPy>=1"] }\n[tool.mypy]'),
    pip("pytest mypy -e '.[test,qa]'"),
  ],
  [
    'extras in setup.cfg',
    { 'setup.py': '', 'setup.cfg': '[options.extras_require]\nci =\n  # Why\n  pytest\ndocs = sphinx' },
    pip("pytest -e '.[ci]'"),
  ],
  ['extras in setup.py', { 'setup.py': 'setup(extras_require={"a": [], "dev": ["x"]})' }, pip("pytest -e '.[dev]'")],
  [
    'groups, which may include each other',
    project('[dependency-groups]\n"my ci" = [{ include-group = "b" }]\nb = ["pytest", { include-group = "my ci" }]'),
    pip("'pip>=25.1'", "pytest -e . --group 'my ci'"),
  ],
  [
    'requirements beside a package',
    project('', { 'requirements.txt': '', 'requirements/test.txt': '', 'requirements-docs.txt': '' }),
    pip('pytest -r requirements.txt -r requirements/test.txt -e .'),
  ],
  ['requirements that list it', project('', { 'requirements.txt': '-e .[a]' }), pip('pytest -r requirements.txt')],
  ['hashes', { 'requirements.txt': 'a==1 \\\n  --hash=sha256:00' }, pip('-r requirements.txt', 'pytest')],
  [
    'uv, with a linter that nothing declares',
    project('[dependency-groups]\ndev = ["pytest"]\ncheck = ["mypy"]\n[tool.mypy]\n[tool.ruff]', UV),
    'uv sync --frozen --group check && uv pip install --python .venv ruff',
  ],
  [
    'a uv workspace with a compiled member',
    project('dependencies = ["pytest"]\n[tool.uv.workspace]\nmembers = ["libs/*"]', {
      ...UV,
      'libs/fast/pyproject.toml': `[project]\nname = "fast"\n${backend('maturin')}`,
    }),
    'uv sync --frozen --all-packages --reinstall-package fast',
  ],
  [
    'Poetry',
    { 'pyproject.toml': '[tool.poetry.group.test]\noptional = true\ndependencies = { pytest = "*" }' },
    expect.stringMatching(/^env -u VIRTUAL_ENV .*IN_PROJECT=true poetry install --with test$/),
  ],
])('the setup for %s', (_, files, run) => {
  expect(proposalsFor(files).setup.map((step) => step.run)).toEqual([run]);
});

test.each<[Project, string[]]>([
  [project('description = """\n[tool.ruff]\n"""'), []],
  [project('[tool.ruff.lint]\nselect = ["E"]'), ['ruff check --no-fix .']],
  [project('', { 'ruff.toml': '[format]' }), ['ruff check --no-fix .', 'ruff format --check .']],
  [project('[tool.ruff]\nexclude = ["a"]'), [`ruff check --no-fix --config 'extend-exclude = [".venv"]' .`]],
  [project('[tool.black]\n[tool.isort]'), ['black --check .', 'isort --check-only .']],
  [project('', { 'tox.ini': '[flake8]\nextend-exclude =\n  a,\n  b*\n' }), ["flake8 --extend-exclude '.venv,a,b*'"]],
  [project('', { 'setup.cfg': '# [flake8]\n[mypy]\nfiles = src' }), ['mypy']],
  [project('', { 'mypy.ini': '[mypy]\nstrict = True' }), ['mypy src']],
  [project('[tool.pylint.format]'), ['pylint --recursive=y src']],
  [
    { 'setup.py': '', '.pylintrc': '', 'my app/__init__.py': '', 'tests/__init__.py': '' },
    ["pylint --recursive=y 'my app'"],
  ],
  [project('', { 'pyrightconfig.json': '' }), ['pyright --pythonpath .venv/bin/python']],
])('the linters of %j are proposed and installed', (files, commands) => {
  const { setup, checks } = proposalsFor(files);
  expect(checks).toEqual([...commands, 'python -m pytest'].map((command) => `.venv/bin/${command}`));
  for (const command of commands) expect(setup[0].run.split(' ')).toContain(command.split(' ')[0]);
});

describe('inputs', () => {
  test.each<[string, Project]>([
    ['a setup.py that does something', project('', { 'setup.py': 'setup(ext_modules=cythonize("a.pyx"))' })],
    ['a backend that compiles', project(backend('mesonpy'))],
    ['a compiler among the needs of the build', project(backend('setuptools.build_meta', 'setuptools-rust'))],
    ['extensions', project('[tool.setuptools]\next-modules = []')],
    ['a build hook', project(`${backend('hatchling.build')}[tool.hatch.build.targets.wheel.hooks.custom]`)],
    ['a version from the code', project('dynamic = ["version"]\n[tool.setuptools.dynamic]\nversion.attr = "a.b"')],
    ['the same in setup.cfg', project('', { 'setup.cfg': '[metadata]\nversion = attr: a.b' })],
    ['an install that is not editable', project('', { 'requirements.txt': '.[dev]  # Itself' })],
    ['an included file of unknown content', { 'requirements.txt': '-r more.list', 'more.list': '' }],
  ])('are the whole tree with %s', (_, files) => expect(proposalsFor(files).setup[0].inputs).toEqual(['**']));

  test.each<[string, Project, string[]]>([
    ['a package', project('readme = "README.md"'), ['pyproject.toml', 'setup.cfg', 'setup.py', 'README.md']],
    [
      'a flat layout',
      { 'setup.py': 'from setuptools import setup\n\nsetup()  # See setup.cfg\n' },
      ['new/__init__.py'],
    ],
    [
      'a version from git',
      project(`dynamic = ["version"]\n${backend('setuptools.build_meta', 'setuptools_scm[toml]>=8')}`),
      ['pyproject.toml'],
    ],
    [
      'metadata from files',
      project('dynamic = ["dependencies"]\n[tool.setuptools.dynamic]\ndependencies.file = ["needs.txt"]', {
        'setup.cfg': '[metadata]\nversion = file: VERSION',
      }),
      ['needs.txt', 'VERSION'],
    ],
    [
      'requirements that include others, in a cycle',
      {
        'requirements.txt': '-r requirements/prod.txt\n-e libs/a\nb @ file:libs/b\ngit+https://example.com/c',
        'requirements/prod.txt': '--constraint=../constraints.txt\n-r../requirements.txt\n./wheels/d.whl ; os_name',
      },
      ['requirements/prod.txt', 'constraints.txt', 'libs/a/pyproject.toml', 'libs/b/b.py', 'wheels/d.whl'],
    ],
    [
      'a uv workspace',
      project('[tool.uv]\nworkspace.members = ["libs/*"]\nsources.b.path = "vendor/b"', UV),
      ['uv.lock', 'uv.toml', '.python-version', 'libs/new/pyproject.toml', 'vendor/b/b.py'],
    ],
    [
      'Poetry',
      project('[tool.poetry.dependencies]\nb = { path = "vendor/b" }', { 'poetry.lock': '' }),
      ['poetry.lock', 'poetry.toml', 'vendor/b/b.py'],
    ],
  ])('leave out the source with %s', (_, files, read) => {
    expect(rerunFor(files, [...read, SOURCE, 'libs/a/a.py'])).toEqual(read);
  });
});
