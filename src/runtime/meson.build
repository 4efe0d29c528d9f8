sources = files(
  'allowance.cpp',
  'epoll_reactor.cpp',
  'file.cpp',
  'file_system.cpp',
  'platform.cpp',
  'shard.cpp',
  'uring_reactor.cpp',
)
uses = ['base']
