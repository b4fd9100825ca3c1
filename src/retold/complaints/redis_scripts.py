"""The Lua scripts that change a store inside Redis, each atomically.

ARGV[1] is always the prefix of the store's keys. After the prefix, they are:

    store       hash: format, settings, counters, epoch, and what is known of losses
    m:NUMBER    hash: a message's campaign, digest and blobs
    c:NUMBER    set: a campaign's messages
    templates   hash: each campaign's shingles
    digests     hash: "number campaign" for each message's digest
    times       sorted set: the messages by their time of arrival
    inverse     hash: the inverted index
    g:KEY       set: the owners of a key that has many

Most keys of the index have an owner or two. Their postings are fields of `inverse`, as lists such
as "7 12 ", so that one command reads or writes hundreds. A list that outgrows that becomes a set of
its own, and its field holds "+". Scripts take keys concatenated, six bytes each.

A Redis past its `maxmemory` stops a script only at its first write, and only if that may take room.
So `ADD` opens with such a write, and the scripts that remove open with a removal.
"""

KEY_BYTES = 6
_PRELUDE = f"""
local prefix = ARGV[1]
local store, index, LARGE, LONGEST_LIST = prefix .. 'store', prefix .. 'inverse', '+', 120

local function tables()
  return redis.call('EXISTS', index, prefix .. 'templates', prefix .. 'digests', prefix .. 'times')
end

-- Redis loses whole keys, never parts of one. So each script that writes ends by recording how many
-- of the four main keys exist, and finding fewer later means a loss.
local function has_lost()
  local lost, left, count = unpack(redis.call('HMGET', store, 'lost', 'tables', 'messages'))
  local found = tables()
  return lost or found < tonumber(left or 0) or (found > 0 and not count)
end

local function finish(was_lost)
  redis.call('HSET', store, 'tables', tables())
  if was_lost then redis.call('HSET', store, 'lost', 1) end
end

-- Calls change(key, list, position) for each key that the index has, or for every key if `all`.
-- A returned list replaces the old one, '' deletes it, and nil or false leaves it alone.
local function visit(keys, all, change)
  for first = 1, #keys, 2000 * {KEY_BYTES} do
    local fields, changed = {{}}, {{}}
    for at = first, math.min(first + 1999 * {KEY_BYTES}, #keys), {KEY_BYTES} do
      fields[#fields + 1] = keys:sub(at, at + {KEY_BYTES - 1})
    end
    for n, list in ipairs(redis.call('HMGET', index, unpack(fields))) do
      local new = (list or all) and change(fields[n], list or '', (first - 1) / {KEY_BYTES} + n - 1)
      if new == '' then
        redis.call('HDEL', index, fields[n])
      elseif new then
        changed[#changed + 1] = fields[n]
        changed[#changed + 1] = new
      end
    end
    if #changed > 0 then redis.call('HSET', index, unpack(changed)) end
  end
end

local function add_postings(keys, owner)
  local entry = owner .. ' '
  visit(keys, true, function(key, list)
    if list ~= LARGE and #list < LONGEST_LIST then return list .. entry end
    for each in (entry .. list):gmatch('%d+') do redis.call('SADD', prefix .. 'g:' .. key, each) end
    return LARGE
  end)
end

local function remove_postings(keys, owner)
  visit(keys, false, function(key, list)
    if list ~= LARGE then return (list:gsub('%f[%d]' .. owner .. ' ', '')) end
    redis.call('SREM', prefix .. 'g:' .. key, owner)
    return redis.call('EXISTS', prefix .. 'g:' .. key) == 0 and ''
  end)
end
"""

POSTINGS = f"""{_PRELUDE}
local most, places, counts, owners = tonumber(ARGV[3]), {{}}, {{}}, {{}}
visit(ARGV[2], false, function(key, list, place)
  local set = list == LARGE and prefix .. 'g:' .. key
  local count = set and redis.call('SCARD', set) or select(2, list:gsub(' ', ' '))
  places[#places + 1], counts[#counts + 1] = struct.pack('<I4', place), struct.pack('<I4', count)
  if count <= most then
    owners[#owners + 1] = set and table.concat(redis.call('SMEMBERS', set), ' ') .. ' ' or list
  end
end)
return {{table.concat(places), table.concat(counts), table.concat(owners)}}
"""
"""Returns the positions of the keys that it finds, their counts, and the short lists' owners."""

HAS_LOST = f"""{_PRELUDE}
return has_lost() and 1 or 0
"""

AUDIT = f"""{_PRELUDE}
local times, size = prefix .. 'times', tonumber(ARGV[2])
local count, first = redis.call('ZCARD', times), tonumber(redis.call('HGET', store, 'audited') or 0)
if count == 0 then return end
if first >= count or count <= size then first = 0 end
local lost = has_lost() or count ~= redis.call('HLEN', prefix .. 'digests')
for _, number in ipairs(redis.call('ZRANGE', times, first, first + size - 1)) do
  local campaign = redis.call('HGET', prefix .. 'm:' .. number, 'campaign')
  lost = lost or not campaign or redis.call('SISMEMBER', prefix .. 'c:' .. campaign, number) == 0
end
redis.call('HSET', store, 'audited', first + size)
finish(lost)
"""
"""Checks that the keys of ARGV[2] messages exist, starting where the last audit stopped."""

LOST = 0
ADD = f"""{_PRELUDE}
local disposable, last_number, last_campaign = ARGV[2] == '1', tonumber(ARGV[3]), tonumber(ARGV[4])
local epoch, digest, time, campaign, facts, text, shingles, keys, template_keys = unpack(ARGV, 5)
local lost = has_lost()
if not disposable
    and (lost or tonumber(redis.call('HGET', store, 'messages') or 0) < last_number) then
  return {LOST}
end

-- After a loss the counter may have gone back, so skip the numbers known to have been given out.
local function next_number(counter, last, family)
  local counted = redis.call('HINCRBY', store, counter, 1)
  local number = math.max(counted, last + 1)
  while lost and redis.call('EXISTS', prefix .. family .. number) == 1 do number = number + 1 end
  if number > counted then redis.call('HSET', store, counter, number) end
  return number
end

if (redis.call('HGET', store, 'epoch') or '0') ~= epoch
    or redis.call('HEXISTS', prefix .. 'digests', digest) == 1 then
  return false
end
local number = next_number('messages', last_number, 'm:')
if campaign == '0' then
  campaign = next_number('campaigns', last_campaign, 'c:')
  redis.call('HINCRBY', store, 'epoch', 1)
  redis.call('HSET', prefix .. 'templates', campaign, shingles)
  add_postings(template_keys, campaign)
end
redis.call('HSET', prefix .. 'm:' .. number,
  'campaign', campaign, 'digest', digest, 'facts', facts, 'text', text, 'shingles', shingles)
redis.call('HSET', prefix .. 'digests', digest, number .. ' ' .. campaign)
redis.call('ZADD', prefix .. 'times', time, number)
redis.call('SADD', prefix .. 'c:' .. campaign, number)
add_postings(keys, number)
finish(lost)
return {{number, tonumber(campaign)}}
"""
"""Returns the new message's place; nil if the worker must look again; or `LOST`."""

REMOVE = f"""{_PRELUDE}
local number, keys, lost = ARGV[2], ARGV[3], has_lost()
local campaign, digest = unpack(redis.call('HMGET', prefix .. 'm:' .. number, 'campaign', 'digest'))
local was_listed = redis.call('ZREM', prefix .. 'times', number) == 1
if not campaign then
  if was_listed then finish(true) end
  return 0
end
redis.call('DEL', prefix .. 'm:' .. number)
redis.call('HDEL', prefix .. 'digests', digest)
redis.call('SREM', prefix .. 'c:' .. campaign, number)
remove_postings(keys, number)
finish(lost)
return 1
"""

REMOVE_IF_EMPTY = f"""{_PRELUDE}
local campaign, keys, lost = ARGV[2], ARGV[3], has_lost()
if redis.call('EXISTS', prefix .. 'c:' .. campaign) == 1 then return 0 end
redis.call('HDEL', prefix .. 'templates', campaign)
redis.call('HINCRBY', store, 'epoch', 1)
remove_postings(keys, campaign)
finish(lost)
return 1
"""

REINDEX = f"""{_PRELUDE}
local version, owner, stale_keys, keys, kind, blob = unpack(ARGV, 2)
local is_campaign, lost = kind == 'template', has_lost()
if redis.call('HGET', store, 'format') == version
    or redis.call('EXISTS', prefix .. (is_campaign and 'c:' or 'm:') .. owner) == 0 then
  return
end
redis.call('HINCRBY', store, 'epoch', 1)
remove_postings(stale_keys, owner)
add_postings(keys, owner)
if is_campaign then
  redis.call('HSET', prefix .. 'templates', owner, blob)
elseif kind then
  redis.call('HSET', prefix .. 'm:' .. owner, unpack(ARGV, 6))
end
finish(lost)
"""

SET_VERSION = f"""{_PRELUDE}
if redis.call('HGET', store, 'format') ~= ARGV[2] then
  redis.call('HSET', store, 'format', ARGV[2], 'settings', ARGV[3])
end
"""
