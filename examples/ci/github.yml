# Copy to .github/workflows/models.yml, with flatlite as a submodule in third_party/flatlite.
name: Models
on: [push, pull_request]
permissions:
  contents: read

jobs:
  convert:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
        with:
          submodules: true
      - uses: ./third_party/flatlite
        with:
          manifest: examples/ci/flatlite.toml
      - uses: actions/upload-artifact@v4
        with:
          name: models
          path: examples/ci/out
