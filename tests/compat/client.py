"""client.py ENDPOINT: a bare client that prints what it gets from each bundled plugin."""

import sys

import jetpack_pb2
import lightsoff_pb2
import zmq
from puzzled.v1 import puzzled_pb2 as pb

socket = zmq.Context().socket(zmq.REQ)
socket.linger = 0
socket.connect(sys.argv[1])


def call(**fields):
    socket.send(pb.Request(id=7, **fields).SerializeToString())
    reply = pb.Reply.FromString(socket.recv())
    assert (reply.id, reply.status) == (7, pb.STATUS_OK), reply
    return reply


def solve(plugin, puzzle, answer_type):
    job = dict(plugin=plugin, puzzle=puzzle.SerializeToString(), format="proto")
    answer = call(solve=job).result.data
    call(check=dict(job, answer=answer))
    return answer_type.FromString(answer)


print("ABI", call(ping={}).ping.abi_major)
print(*(p.version for p in call(list_plugins={}).list_plugins.plugins if p.name == "frozen"))

cross = lightsoff_pb2.Board(rows=3, columns=3, cells=[0, 1, 0, 1, 1, 1, 0, 1, 0])
solution, = solve("lightsoff", lightsoff_pb2.Puzzle(boards=[cross]), lightsoff_pb2.Answer).solutions
print("presses", *((press.row, press.column) for press in solution.presses))

flight = solve("jetpack", jetpack_pb2.Puzzle(columns=[0, 0, 0, 0b1000000001]), jetpack_pb2.Answer)
print("operations", len(flight.operations))
