# yaml-language-server: $schema=syncd.schema.json
#
# The issues of a GitHub repository, with their authors and labels. Put your repository in `url`.
#
#   export GITHUB_TOKEN=...
#   syncd refresh -c config/github-issues.yaml
#   syncd query -c config/github-issues.yaml issue state=eq.open 'select=number,title,labels(name)'

store: github-issues.db
socket: github-issues.sock

entities:
  issue:
    key: number
    indexes: [updated_at]
    search: [title, body]
    attributes:
      number: integer
      title: {type: text, required: true}
      body: text
      state: {type: enum, values: [open, closed]}
      comments: integer
      created_at: timestamp
      updated_at: timestamp
      pull_request_url: text      # GitHub lists pull requests among the issues
    relationships:
      author: {to: user, inverse: issues, orphans: delete}
      labels: {to: label, many: true, orphans: delete}

  user:
    key: id
    attributes: {id: integer, login: text}
    relationships:
      issues: {to: issue, many: true}

  label:
    key: id
    attributes: {id: integer, name: text, color: text}
    relationships:
      issues: {to: issue, many: true}

feeds:
  issues:
    # GitHub pages with Link headers, which syncd follows without being told.
    url: https://api.github.com/repos/OWNER/REPOSITORY/issues
    every: 10m
    query: {state: all, per_page: 100, sort: created, direction: asc}
    headers: {Accept: application/vnd.github+json}
    auth: {bearer: {env: GITHUB_TOKEN}}
    # Ask only for what changed. A full pass each day finds the issues that were deleted.
    incremental: {cursor: updated_at, param: since, lookback: 1m, full_every: 1d}
    entity: issue
    map:
      author: user
      pull_request_url: pull_request.html_url
