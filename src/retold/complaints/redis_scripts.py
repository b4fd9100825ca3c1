"""Lua that runs inside Redis, each script atomically. ARGV[1] is the prefix.

Index keys travel end to end, six bytes each: a command for each would be many times slower.
"""

KEY_BYTES = 6
_OPENING = f"""
local prefix = ARGV[1]
local function each_key(keys, command, owner)
  for at = 1, #keys, {KEY_BYTES} do
    redis.call(command, prefix .. 'g:' .. keys:sub(at, at + {KEY_BYTES - 1}), owner)
  end
end
"""

POSTINGS = f"""{_OPENING}
local keys, most, counts, owners = ARGV[2], tonumber(ARGV[3]), {{}}, {{}}
for at = 1, #keys, {KEY_BYTES} do
  local key = prefix .. 'g:' .. keys:sub(at, at + {KEY_BYTES - 1})
  local count = redis.call('SCARD', key)
  if count > 0 then
    counts[#counts + 1] = (at - 1) / {KEY_BYTES} .. ' ' .. count
    if count <= most then owners[#owners + 1] = table.concat(redis.call('SMEMBERS', key), ' ') end
  end
end
return {{table.concat(counts, ' '), table.concat(owners, ' ')}}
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
  each_key(template_keys, 'SADD', tostring(campaign))
end
redis.call('HSET', prefix .. 'm:' .. number,
  'campaign', campaign, 'digest', digest, 'facts', facts, 'text', text, 'shingles', shingles)
redis.call('HSET', prefix .. 'digests', digest, number .. ' ' .. campaign)
redis.call('ZADD', prefix .. 'times', time, number)
redis.call('SADD', prefix .. 'c:' .. campaign, number)
each_key(keys, 'SADD', tostring(number))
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
each_key(keys, 'SREM', number)
return 1
"""

REMOVE_IF_EMPTY = f"""{_OPENING}
local campaign, keys = ARGV[2], ARGV[3]
if redis.call('EXISTS', prefix .. 'c:' .. campaign) == 1 then return 0 end
redis.call('HDEL', prefix .. 'templates', campaign)
redis.call('HINCRBY', prefix .. 'store', 'epoch', 1)
each_key(keys, 'SREM', campaign)
return 1
"""
