sources = files(
  'allowance.cpp',
  'awaitables.cpp',
  'drivers.cpp',
  'epoll_reactor.cpp',
  'file.cpp',
  'file_system.cpp',
  'file_watch.cpp',
  'platform.cpp',
  'resident.cpp',
  'shard.cpp',
  'simulated_disk.cpp',
  'simulated_platform.cpp',
  'task_pool.cpp',
  'uring_reactor.cpp',
)
uses = ['base']
