"""Lua that runs inside Redis, each script atomically. ARGV[1] is the prefix.

Most inverse sets have an owner or two. Those are fields of one hash, as lists such as "7 12 ", so
that one command reads or writes hundreds. One that outgrows that becomes a set of its own, and its
field holds "+". Keys travel end to end, six bytes each.
"""

KEY_BYTES = 6
_OPENING = f"""
local prefix = ARGV[1]
local index, LARGE, LONGEST_LIST = prefix .. 'inverse', '+', 120

-- Calls back with each key that the hash has, or with all; and stores what that returns.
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

local function file(keys, owner)
  local entry = owner .. ' '
  visit(keys, true, function(key, list)
    if list ~= LARGE and #list < LONGEST_LIST then return list .. entry end
    for each in (entry .. list):gmatch('%d+') do redis.call('SADD', prefix .. 'g:' .. key, each) end
    return LARGE
  end)
end

local function unfile(keys, owner)
  visit(keys, false, function(key, list)
    if list ~= LARGE then return (list:gsub('%f[%d]' .. owner .. ' ', '')) end
    redis.call('SREM', prefix .. 'g:' .. key, owner)
    return redis.call('EXISTS', prefix .. 'g:' .. key) == 0 and ''
  end)
end
"""

POSTINGS = f"""{_OPENING}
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

ADD = f"""{_OPENING}
local epoch, digest, time, campaign, facts, text, shingles, keys, template_keys = unpack(ARGV, 2)
local store = prefix .. 'store'
if (redis.call('HGET', store, 'epoch') or '0') ~= epoch
    or redis.call('HEXISTS', prefix .. 'digests', digest) == 1 then
  return false
end
local number = redis.call('HINCRBY', store, 'messages', 1)
if campaign == '0' then
  campaign = redis.call('HINCRBY', store, 'campaigns', 1)
  redis.call('HINCRBY', store, 'epoch', 1)
  redis.call('HSET', prefix .. 'templates', campaign, shingles)
  file(template_keys, campaign)
end
redis.call('HSET', prefix .. 'm:' .. number,
  'campaign', campaign, 'digest', digest, 'facts', facts, 'text', text, 'shingles', shingles)
redis.call('HSET', prefix .. 'digests', digest, number .. ' ' .. campaign)
redis.call('ZADD', prefix .. 'times', time, number)
redis.call('SADD', prefix .. 'c:' .. campaign, number)
file(keys, number)
return {{number, tonumber(campaign)}}
"""

REMOVE = f"""{_OPENING}
local number, keys = ARGV[2], ARGV[3]
local campaign, digest = unpack(redis.call('HMGET', prefix .. 'm:' .. number, 'campaign', 'digest'))
if not campaign then return 0 end
redis.call('DEL', prefix .. 'm:' .. number)
redis.call('HDEL', prefix .. 'digests', digest)
redis.call('ZREM', prefix .. 'times', number)
redis.call('SREM', prefix .. 'c:' .. campaign, number)
unfile(keys, number)
return 1
"""

REMOVE_IF_EMPTY = f"""{_OPENING}
local campaign, keys = ARGV[2], ARGV[3]
if redis.call('EXISTS', prefix .. 'c:' .. campaign) == 1 then return 0 end
redis.call('HDEL', prefix .. 'templates', campaign)
redis.call('HINCRBY', prefix .. 'store', 'epoch', 1)
unfile(keys, campaign)
return 1
"""
