# Two skaters race for one coin after another, and may shove each other. The first to three coins wins.
extends Node2D

const Skater = preload("res://skater.gd")
const MAX_FRAMES = 480
const COINS_TO_WIN = 3
const RADIUS = 0.08
const REACH = 0.12

var skaters = [Skater.new(), Skater.new()]
var coin = Vector2()
var _frames = 0


func _ready():
	for seat in 2:
		skaters[seat].foe = skaters[1 - seat]
		add_child(skaters[seat])
	_restart()


func _physics_process(_delta):
	var a = skaters[0]
	var b = skaters[1]
	if a.needs_reset:
		_restart()
	if a.done:  # The next match waits until this one's end has been reported.
		return
	a.skate()
	b.skate()
	var apart = a.position - b.position
	if apart.length() < 2 * RADIUS and apart.dot(a.velocity - b.velocity) < 0:
		var kept = a.velocity
		a.velocity = b.velocity
		b.velocity = kept
	var nearer = a if a.position.distance_to(coin) < b.position.distance_to(coin) else b
	if nearer.position.distance_to(coin) < REACH:
		nearer.coins += 1
		nearer.reward += 1
		nearer.foe.reward -= 1
		coin = _anywhere()
	_frames += 1
	if _frames >= MAX_FRAMES or nearer.coins >= COINS_TO_WIN:
		a.won = a.coins > b.coins
		b.won = b.coins > a.coins
		a.done = true
		b.done = true
		_restart()


func _restart():
	_frames = 0
	coin = _anywhere()
	for skater in skaters:
		skater.position = _anywhere()
		skater.velocity = Vector2()
		skater.coins = 0
		skater.reset()


func _anywhere():
	return Vector2(1.8 * randf() - 0.9, 1.8 * randf() - 0.9)
