import SyncEngine
import SyncdLocalStore
import SyncdModel

/// The keys of one kind of mapping, or the words that one key takes. A test holds the JSON Schema to these tables.
protocol Vocabulary: RawRepresentable<String>, CaseIterable, Hashable {}

extension Vocabulary {
    static var names: [String] { allCases.map(\.rawValue) }
}

enum TopKey: String, Vocabulary {
    case entities, feeds, views, store, socket, history, include, listen
    case socketMode = "socket_mode"
}

enum EntityKey: String, Vocabulary {
    case key, attributes, relationships, unique, indexes, search, version, expire
    case keepHistory = "keep_history"
    case originalName = "original_name"
}

enum ExpiryKey: String, Vocabulary { case attribute, after }

enum AttributeKey: String, Vocabulary {
    case type, required, `default`, values, derived, stamp
    case originalName = "original_name"
}

enum RelationshipKey: String, Vocabulary {
    case to, many, inverse, delete, required, ordered, min, max, orphans, derived
    case originalName = "original_name"
}

enum FeedKey: String, Vocabulary {
    case url, every, entity, records, map, `where`, columns, load, paginate, headers, query, auth
    case method, body, tls, timeout, retries, rate, format, encoding, prune, missing, error, deleted, incremental
    case onReject = "on_reject"
    case maxShrink = "max_shrink"
    case shrinkWait = "shrink_wait"
    case emptyOn = "empty_on"
    case nullIsEmpty = "null_is_empty"
    case maxBytes = "max_bytes"
    case maxPages = "max_pages"
    case maxTime = "max_time"
    case forEach = "for_each"
    case delimiter
    case headerRow = "header_row"
    case nanIsNull = "nan_is_null"
    case windows, resume, concurrency
    case onError = "on_error"
    case form, secrets, zone, responses
    case absentIsEmpty = "absent_is_empty"
}

/// What a feed and a login share, beside `url`.
enum RequestKey: String { case method, query, headers, body, form, auth, secrets }

enum ResponseKey: String, Vocabulary { case status, when, then }

enum LoadKey: String, Vocabulary { case entity, records, `where`, map, columns }

enum ConditionKey: String, Vocabulary { case not, contains }

enum FieldMapKey: String, Vocabulary {
    case path, value, format, zone, nulls, trim, thousands, decimal, split, map, by, create
}

enum PagingKey: String, Vocabulary {
    case style, path, header, param, start, total, `repeat`, rebase, empty
    case isLast = "is_last"
    case bodyParam = "body_param"
    case totalPages = "total_pages"
    case hasMore = "has_more"
}

enum IncrementalKey: String, Vocabulary {
    case cursor, param, lookback, format, initial
    case newestFirst = "newest_first"
    case bodyParam = "body_param"
    case fullEvery = "full_every"
}

enum ForEachKey: String, Vocabulary {
    case entity, `where`, values, refetch, recurse
    case fullEvery = "full_every"
}

enum WindowsKey: String, Vocabulary {
    case from, to, step, lookback
    case fullEvery = "full_every"
}

enum RefetchRule: String, Vocabulary { case always, changed, never }

enum ErrorRule: String, Vocabulary { case fail, keep }

enum AuthKey: String, Vocabulary { case bearer, basic, digest, aws, oauth2, login }

enum AWSKey: String, Vocabulary {
    case region, service, secret
    case keyID = "key_id"
    case sessionToken = "session_token"
}

enum LoginKey: String, Vocabulary { case url, method, query, headers, body, form, auth, secrets, token, header }

enum BasicKey: String, Vocabulary { case user, password }

enum OAuthKey: String, Vocabulary {
    case tokenURL = "token_url"
    case clientID = "client_id"
    case clientSecret = "client_secret"
    case refreshToken = "refresh_token"
    case clientAuth = "client_auth"
    case scope, params
}

enum SecretKey: String, Vocabulary { case env, file, credential, command }

enum TLSKey: String, Vocabulary { case ca, cert, key }

enum PagingStyle: String, Vocabulary {
    case link, cursor, page, offset
    case nextURL = "next_url"
    /// Not `none`, which an optional style would take for nil.
    case single = "none"
}

enum OrphanRule: String, Vocabulary { case keep, delete }

enum MissingRule: String, Vocabulary { case clear, keep }

enum RepeatRule: String, Vocabulary { case fail, end }

enum EmptyRule: String, Vocabulary { case `continue`, end }

enum EpochUnit: String, Vocabulary {
    case seconds = "epoch_s"
    case milliseconds = "epoch_ms"
    case microseconds = "epoch_us"
}

extension AttributeType: Vocabulary {}
extension DeleteRule: Vocabulary {}
extension FeedPolicy.OnReject: Vocabulary {}
extension Mapping.Format: Vocabulary {}
extension OAuthClient.Place: Vocabulary {}
extension ResponseRule.Action: Vocabulary {}
