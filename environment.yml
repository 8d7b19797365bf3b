# conda env create -f environment.yml && conda activate likelihood
name: likelihood
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python>=3.11
  - beautifulsoup4>=4.12.3,<5
  - filelock>=3.15,<5
  - ipython>=8.26,<10
  - ipywidgets>=8.1.3,<9
  - jinja2>=3.1.4,<4
  - jupyterlab>=4.5,<5
  - latex2mathml>=3.77,<4
  - libcst>=1.8,<2
  - markdown-it-py>=3.0,<5
  - markupsafe>=2.1.5,<4
  - matplotlib-base>=3.9,<4
  - mdit-py-plugins>=0.4.2,<1
  - nbgrader>=0.9.5,<0.10
  - nh3>=0.3,<1
  - numpy>=2.0,<3
  - pandas>=2.2.2,<4
  - pillow>=10.4,<14
  - psutil>=6.0,<8
  - python-calamine>=0.12,<1
  - python-dateutil>=2.9,<5
  - scipy>=1.15,<2
  - sympy>=1.13,<2
  - tabulate>=0.9,<0.11
  - tqdm>=4.66,<5
  - python-tzdata>=2024.1
  # course site
  - myst-nb>=1.4,<2
  - sphinx>=8.2,<10
  - sphinx-book-theme>=1.4,<2
  # the tests
  - hypothesis>=6.120,<7
  - mpmath>=1.3,<2
  - nbgitpuller>=1.2,<2
  - openpyxl>=3.1,<4
  - packaging>=23
  - nbval>=0.11,<0.12
  - pytest>=8.3,<10
  - pytest-xdist>=3.6,<4
  - statsmodels>=0.14.5,<0.16
  - pip
  - pip:
      - sphinx-mathjax-offline>=0.0.2,<0.1
      - sphinx-revealjs>=3.2,<4
      - axe-playwright-python>=0.1.8,<0.2
      - playwright>=1.50,<2
      - -e .
