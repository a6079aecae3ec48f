# yaml-language-server: $schema=syncd.schema.json
#
# The repositories of a GitHub organisation, with their issues, comments and reviews. Put your organisation in the
# first `url`. After the first load, a refresh asks for comments and reviews only where an issue has changed.
#
#   export GITHUB_TOKEN=...
#   syncd refresh -c config/github-organization.yaml
#   syncd query -c config/github-organization.yaml issue state=eq.open 'select=title,repo(name),reviews(state)'

store: github-organization.db
socket: github-organization.sock

entities:
  repo:
    key: id
    attributes: {id: integer, name: text, full_name: text, archived: boolean}
    relationships:
      issues: {to: issue, many: true, inverse: repo, delete: cascade}

  issue:
    key: id
    attributes:
      id: integer
      number: integer
      title: text
      state: {type: enum, values: [open, closed]}
      updated_at: timestamp
      comment_count: integer
      pull_request_url: text      # GitHub lists pull requests among the issues
    relationships:
      repo: {to: repo}
      comments: {to: comment, many: true, inverse: issue, delete: cascade}
      reviews: {to: review, many: true, inverse: issue, delete: cascade}

  comment:
    key: id
    attributes: {id: integer, author: text, body: text, created_at: timestamp}
    relationships:
      issue: {to: issue}

  review:
    key: id
    attributes: {id: integer, author: text, state: text, submitted_at: timestamp}
    relationships:
      issue: {to: issue}

x-github: &github
  every: 15m
  query: {per_page: 100}
  headers: {Accept: application/vnd.github+json}
  auth: {bearer: {env: GITHUB_TOKEN}}

feeds:
  repos:
    <<: *github
    url: https://api.github.com/orgs/ORGANISATION/repos
    entity: repo
    map: {issues: null}

  issues:
    <<: *github
    for_each: {entity: repo, where: {archived: false}}
    url: https://api.github.com/repos/{+full_name}/issues
    query: {state: all, per_page: 100}
    incremental: {cursor: updated_at, param: since, lookback: 1m}
    on_error: keep                # a repository that refuses does not keep the others out
    resume: 6h                    # a first load can outlast the hourly rate limit
    entity: issue
    map:
      repo: $parent.id
      comment_count: comments
      pull_request_url: pull_request.url
      comments: null
      reviews: null

  comments:
    <<: *github
    for_each: {entity: issue, where: {comment_count: {not: 0}}, refetch: [updated_at, comment_count]}
    url: https://api.github.com/repos/{+$parent.repo.full_name}/issues/{number}/comments
    on_error: keep
    resume: 6h
    entity: comment
    map: {issue: $parent.id, author: user.login}

  reviews:
    <<: *github
    for_each: {entity: issue, where: {pull_request_url: {not: null}}, refetch: [updated_at]}
    url: "{+pull_request_url}/reviews"
    on_error: keep
    resume: 6h
    entity: review
    map: {issue: $parent.id, author: user.login}
