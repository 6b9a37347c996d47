name: MCP tools
on: pull_request
permissions:
  contents: read
  security-events: write
jobs:
  tools:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
        with:
          fetch-depth: 0
      - id: tooltax
        uses: ./
        with:
          command: python server.py
          snapshot: tools.json
          max-growth: 10%
      - if: ${{ !cancelled() && steps.tooltax.outputs.sarif }}
        uses: github/codeql-action/upload-sarif@v4
        with:
          sarif_file: ${{ steps.tooltax.outputs.sarif }}
