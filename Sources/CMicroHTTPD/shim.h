#include <microhttpd.h>

// Swift can import neither these macros nor variadic functions.

static const long SYNCD_STREAM_ENDED = MHD_CONTENT_READER_END_OF_STREAM;
static const long SYNCD_STREAM_FAILED = MHD_CONTENT_READER_END_WITH_ERROR;

struct syncd_server_settings {
    int listener;
    unsigned connections;
    size_t connection_memory;
    unsigned idle_seconds;
    size_t stack_size;
    void *context;
    MHD_NotifyConnectionCallback connection;
    void *(*begin)(void *, const char *, struct MHD_Connection *);
    MHD_AccessHandlerCallback answer;
    MHD_RequestCompletedCallback end;
};

static inline struct MHD_Daemon *syncd_start_server(struct syncd_server_settings settings) {
    return MHD_start_daemon(MHD_USE_THREAD_PER_CONNECTION | MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_ITC,
                            0, NULL, NULL, settings.answer, settings.context,
                            MHD_OPTION_LISTEN_SOCKET, settings.listener,
                            MHD_OPTION_CONNECTION_LIMIT, settings.connections,
                            MHD_OPTION_CONNECTION_MEMORY_LIMIT, settings.connection_memory,
                            MHD_OPTION_CONNECTION_TIMEOUT, settings.idle_seconds,
                            MHD_OPTION_THREAD_STACK_SIZE, settings.stack_size,
                            MHD_OPTION_NOTIFY_CONNECTION, settings.connection, settings.context,
                            MHD_OPTION_URI_LOG_CALLBACK, settings.begin, settings.context,
                            MHD_OPTION_NOTIFY_COMPLETED, settings.end, settings.context,
                            MHD_OPTION_END);
}

static inline int syncd_connection_descriptor(struct MHD_Connection *connection) {
    return MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
}

static inline void *syncd_connection_context(struct MHD_Connection *connection) {
    return MHD_get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;
}
