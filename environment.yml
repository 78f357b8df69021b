# From the project's folder: conda env create -f environment.yml
name: zsl-kit
channels: [conda-forge, nodefaults]
dependencies:
  - python>=3.11,<3.15
  - anywidget>=0.9,<1
  - charset-normalizer>=3.3
  - filelock>=3.12
  - h5py>=3.11
  - ipykernel>=6.29
  - ipywidgets>=8.1,<9
  - joblib>=1.4
  - jupyterlab>=4.4,<5
  - lazy-loader>=0.4
  - nbconvert-core>=7.16.5
  - numpy>=2.0.1
  - pandas>=2.2.2
  - papermill>=2.6
  - pillow>=10.1
  - plotly>=6.1,<8
  - pooch>=1.8
  - pytorch>=2.11
  - pyyaml>=6
  - safetensors>=0.5
  - scikit-learn>=1.6
  - scipy>=1.13.1
  - skops>=0.11
  - tqdm>=4.66
  - typer>=0.16
  - umap-learn>=0.5.8
  # For photos and workbooks.
  - huggingface_hub>=1.3
  - openpyxl>=3.1
  - protobuf>=4.25
  - sentencepiece>=0.2
  - transformers>=5.0
  - pip
  - pip: ["-e ."]
