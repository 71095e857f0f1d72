
/-! Gram matrices. -/
/-- One row of the matrix weight·LLᵀ + E: its basis polynomial, its row of L, and its row of E from the diagonal on. -/
inductive Row | Row (basis : Poly) (factor : List Int) (diagonal : Int) (rest : List Int)
/-! A dot product is one digit of a product of two long numbers, so the kernel takes no step for each entry. The rows of L
have `n` entries, which become natural numbers once `lift` is added. -/
noncomputable def digit (lift : Nat) (l : List Int) := (plusInt (l.headD 0) (.ofNat lift)).toNat
noncomputable def upward (base lift n : Nat) : List Int → Nat :=
  n.rec (fun _ => 0) fun _ ih l => (digit lift l).add (base.mul (ih l.tail))
noncomputable def downward (base lift n : Nat) : List Int → Nat :=
  n.rec (fun _ => 0) fun k ih l => ((digit lift l).mul (base.pow k.succ)).add (ih l.tail)
noncomputable def slowly (lift n : Nat) : List Int → List Int → Nat :=
  n.rec (fun _ _ => 0) fun _ ih l m => digit lift l * digit lift m + ih l.tail m.tail
noncomputable def quickly (base lift n : Nat) (l m : List Int) : Nat :=
  (((upward 1 lift n l).mul (upward 1 lift n m)).succ.ble base).rec (slowly lift n l m)
    ((((upward base lift n l).mul (downward base lift n m)).div (base.pow n)).mod base)
noncomputable def dot (lift n : Nat) (l m : List Int) : Int :=
  difference ((quickly ((2 * lift * n + 1) ^ 2) lift n l m).add (n.mul (lift.mul lift))) (lift.mul ((upward 1 lift n l).add (upward 1 lift n m)))
noncomputable def across (lift n : Nat) (weight : Int) (factor : List Int) (rows : List Row) : List Int → Poly :=
  rows.rec (fun _ => O) fun row _ ih rest => row.rec fun b other _ _ =>
    add (scale (plusInt (timesInt weight (dot lift n factor other)) (rest.headD 0)) b) (ih rest.tail)
noncomputable def form (lift n weight : Nat) (rows : List Row) : Poly := rows.rec O fun row rows ih => row.rec fun b factor diagonal rest =>
  add (mul (add (scale (weight * dot lift n factor factor + diagonal) b) (scale 2 (across lift n weight factor rows rest))) b) ih
/-- E is diagonally dominant: no entry off its diagonal exceeds `bound`, and each row has `paid` for those above it. -/
noncomputable def dominant (bound : Nat) : List Row → Int → Bool
  | [], _ => true
  | .Row _ _ diagonal rest :: rows, paid => decide (paid + bound * rows.length ≤ diagonal) &&
      rest.all (·.natAbs.ble bound) && dominant bound rows (paid + bound)

theorem digits {base : Nat} (positive : 0 < base) (lift n : Nat) : ∀ l m, ∃ low high,
    upward base lift n l * downward base lift n m = low + base ^ n * (slowly lift n l m + base * high) ∧
    low * base ≤ upward 1 lift n l * upward 1 lift n m * base ^ n ∧ downward base lift n m ≤ upward 1 lift n m * base ^ n ∧
    slowly lift n l m ≤ upward 1 lift n l * upward 1 lift n m := by
  induction n with
  | zero => exact fun _ _ => ⟨0, 0, rfl, Nat.le_of_eq (Nat.zero_mul _), Nat.le_refl _, Nat.le_refl _⟩
  | succ n ih =>
    have step (a b u v s t d p low high : Nat) (same : u * v = low + p * (d + base * high)) (one : low * base ≤ s * t * p) (two : v ≤ t * p)
        (three : d ≤ s * t) : ∃ low high, (a + base * u) * (b * (p * base) + v) = low + p * base * (a * b + d + base * high) ∧
        low * base ≤ (a + 1 * s) * (b + 1 * t) * (p * base) ∧ b * (p * base) + v ≤ (b + 1 * t) * (p * base) ∧ a * b + d ≤ (a + 1 * s) * (b + 1 * t) := by
      rw [Nat.one_mul, Nat.one_mul]; refine ⟨a * v + low * base, b * u + high, by clear ih one two three; grobner, ?_, ?_, ?_⟩
      · rw [← Nat.mul_assoc]; refine Nat.mul_le_mul_right _ (Nat.le_trans (Nat.add_le_add (Nat.mul_le_mul_left a two) one) ?_)
        rw [Nat.mul_assoc s, ← Nat.add_mul, ← Nat.mul_assoc]; exact Nat.mul_le_mul_right _ (Nat.mul_le_mul_left _ (Nat.le_add_left ..))
      · rw [Nat.add_mul]; exact Nat.add_le_add_left (Nat.le_trans two (Nat.mul_le_mul_left _ (Nat.le_mul_of_pos_right _ positive))) _
      · rw [Nat.add_mul]
        exact Nat.add_le_add (Nat.mul_le_mul_left _ (Nat.le_add_right ..)) (Nat.le_trans three (Nat.mul_le_mul_left _ (Nat.le_add_left ..)))
    exact fun l m => (ih l.tail m.tail).elim fun _ h => h.elim fun _ h => step _ _ _ _ _ _ _ _ _ _ h.1 h.2.1 h.2.2.1 h.2.2.2
theorem quickly_eq (base lift n l m) : quickly base lift n l m = slowly lift n l m := by
  unfold quickly; cases h : Nat.ble _ base; rfl
  have small : _ < base := Nat.le_of_ble_eq_true h; have positive := Nat.zero_lt_of_lt small; have power := Nat.pow_pos (n := n) positive
  obtain ⟨low, high, same, one, _, three⟩ := digits positive lift n l m
  have : low < base ^ n := Nat.lt_of_mul_lt_mul_right (Nat.lt_of_le_of_lt one (Nat.mul_comm base _ ▸ Nat.mul_lt_mul_of_pos_right small power))
  show upward base lift n l * downward base lift n m / base ^ n % base = _
  rw [same, Nat.add_mul_div_left _ _ power, Nat.div_eq_of_lt this, Nat.zero_add, Nat.add_mul_mod_self_left]
  exact Nat.mod_eq_of_lt (Nat.lt_of_le_of_lt three small)
/- proofs -/

/-! These proofs use `grind`, and so the field's own notation. -/
namespace Gram
variable {x : Nat → R} {a b : R}
noncomputable def eval (x : Nat → R) (p : Poly) : R := Soscert.eval (k := field R) x p
theorem eval_add (p q) : eval x (add p q) = eval x p + eval x q := Soscert.eval_add (k := field R) p q
theorem eval_mul (q p) : eval x (mul q p) = eval x p * eval x q := Soscert.eval_mul (k := field R) q p
theorem eval_scale (c p) : eval x (scale c p) = c * eval x p := Soscert.eval_scale (k := field R) c p
theorem cast_add (a b : Int) : ((plusInt a b : Int) : R) = a + b := cast_plus (k := field R) a b
theorem cast_mul (a b : Int) : ((timesInt a b : Int) : R) = a * b := cast_times (k := field R) a b
theorem cast_le {a b : Int} (h : a ≤ b) : (a : R) ≤ b := by
  have := OrderedRing.nonneg_intCast_of_nonneg (R := R) (b - a) (by omega)
  rw [Ring.intCast_sub] at this; exact OrderedAdd.sub_nonneg_iff.mp this
theorem add_nonneg (ha : 0 ≤ a) (hb : 0 ≤ b) : 0 ≤ a + b := Semiring.add_zero (0 : R) ▸ OrderedAdd.add_le_add ha hb
theorem square_nonneg (a : R) : 0 ≤ a * a := Semiring.pow_two a ▸ OrderedRing.sq_nonneg

/-- The vector Lᵀb, entry by entry, and the sum of its first squares. -/
noncomputable def entry (lift k : Nat) : List Int → R := k.rec (fun l => ((digit lift l - lift : Int) : R)) fun _ ih l => ih l.tail
noncomputable def entries (x : Nat → R) (lift : Nat) : List Row → Nat → R
  | [], _ => 0 | .Row b factor _ _ :: rows, k => eval x b * entry lift k factor + entries x lift rows k
noncomputable def basisSquares (x : Nat → R) : List Row → R | [] => 0 | .Row b _ _ _ :: rows => eval x b * eval x b + basisSquares x rows
noncomputable def total (f : Nat → R) : Nat → R | 0 => 0 | n + 1 => f 0 + total (fun k => f (k + 1)) n
theorem total_zero {n} : ∀ {f : Nat → R}, (∀ k, f k = 0) → total f n = 0 := by
  induction n with
  | zero => exact fun _ => rfl
  | succ n ih => intro f h; show f 0 + total _ n = 0; rw [h, ih fun _ => h _, Semiring.add_zero]
theorem total_linear (c : R) (n) : ∀ f g : Nat → R, total (fun k => c * f k + g k) n = c * total f n + total g n := by
  induction n with
  | zero => exact fun _ _ => ((Semiring.add_zero _).trans (Semiring.mul_zero c)).symm
  | succ n ih =>
    intro f g; show _ + total _ n = c * (_ + total _ n) + (_ + total _ n)
    rw [ih, Semiring.left_distrib, Semiring.add_assoc, AddCommMonoid.add_left_comm (g 0), ← Semiring.add_assoc]
theorem total_squares (n) : ∀ f : Nat → R, 0 ≤ total (fun k => f k * f k) n := by
  induction n <;> intro f; exact Std.le_refl _; rename_i ih; exact add_nonneg (square_nonneg _) (ih _)
theorem dot_total (lift n : Nat) (l m) : ((dot lift n l m : Int) : R) = total (fun k => entry lift k l * entry lift k m) n := by
  unfold dot; rw [quickly_eq, difference_eq, Int.subNatNat_eq_coe]
  induction n generalizing l m with
  | zero => exact (congrArg _ (Int.sub_eq_zero_of_eq (congrArg _ ((Nat.zero_add _).trans (Nat.zero_mul _))))).trans Ring.intCast_zero
  | succ n ih =>
    have step (a b d s t h n : Int) : a * b + d + (n + 1) * (h * h) - h * (a + 1 * s + (b + 1 * t)) =
      (a - h) * (b - h) + (d + n * (h * h) - h * (s + t)) := by clear ih; grobner
    refine Eq.trans (congrArg _ ?_) ((Ring.intCast_add ..).trans (congr (congrArg _ (Ring.intCast_mul ..)) (ih l.tail m.tail)))
    exact step (digit lift l) (digit lift m) (slowly lift n l.tail m.tail) (upward 1 lift n l.tail) (upward 1 lift n m.tail) lift n
/-- The arithmetic of the next two proofs. -/
theorem expand (b l v : R) : (b * l + v) * (b * l + v) = b * b * (l * l) + (2 * b * (l * v) + v * v) := by grobner
theorem across_step {a b w d t s r e n q : R} (low : 0 ≤ e + r) (high : 0 ≤ e - r) (ih : 2 * a * w * t ≤ 2 * a * s + e * (n * (a * a) + q)) :
    2 * a * w * (b * d + t) ≤ 2 * a * ((w * d + r) * b + s) + e * ((n + 1) * (a * a) + (b * b + q)) := by
  have := OrderedRing.mul_nonneg low (square_nonneg (a + b)); have := OrderedRing.mul_nonneg high (square_nonneg (a - b))
  clear low high; grind only
theorem form_step {b w d t u s e n q p c f : R} (one : w * u + (p + e) * q ≤ f) (two : 2 * b * w * t ≤ 2 * b * s + e * (n * (b * b) + q))
    (three : (p + e * n) * (b * b) ≤ c * (b * b)) : w * (b * b * d + (2 * b * t + u)) + p * (b * b + q) ≤ b * ((w * d + c) * b + 2 * s) + f := by
  grind only
theorem across_le (w : Int) (e : Nat) (a : R) (lift n factor rows) :
    ∀ rest : List Int, rest.all (·.natAbs.ble e) → 2 * a * w * total (fun k => entry lift k factor * entries x lift rows k) n ≤
      2 * a * eval x (across lift n w factor rows rest) + ((e : Int) : R) * ((rows.length : Int) * (a * a) + basisSquares x rows) := by
  induction rows with
  | nil =>
    intro _ _; rw [total_zero (by exact fun _ => Semiring.mul_zero _)]; show _ ≤ _ * 0 + _ * (((0 : Int) : R) * _ + 0)
    simp only [Ring.intCast_zero, Semiring.mul_zero, Semiring.zero_mul, Semiring.add_zero, Std.le_refl]
  | cons row rows ih =>
    intro rest small; rcases row with ⟨b, other, _, _⟩
    have both : (rest.headD 0).natAbs.ble e ∧ rest.tail.all (·.natAbs.ble e) := by
      cases rest; exact ⟨Nat.ble_eq_true_of_le e.zero_le, rfl⟩; exact both_true small
    have size (r : Int) (h : r.natAbs ≤ e) : (0 : R) ≤ (e : Int) - r :=
      OrderedAdd.sub_nonneg_iff.mpr (cast_le (Int.le_trans Int.le_natAbs (Int.ofNat_le.mpr h)))
    have head := Nat.le_of_ble_eq_true both.1; have low := size (-rest.headD 0) (le_of_eq_of_le (Int.natAbs_neg _) head)
    rw [Ring.intCast_neg, Ring.sub_eq_add_neg, AddCommGroup.neg_neg] at low
    show _ * total (fun k => _ * (_ + entries x lift rows k)) n ≤
      _ * eval x (add (scale _ b) (across lift n w factor rows _)) + _ * (((rows.length + 1 : Int) : R) * _ + (_ + basisSquares x rows))
    have spread (l b m v : R) : l * (b * m + v) = b * (l * m) + l * v := by rw [Semiring.left_distrib, CommSemiring.mul_left_comm]
    rw [funext fun k => spread _ _ _ (entries x lift rows k),
      total_linear, ← dot_total lift n factor other, eval_add, eval_scale, cast_add, cast_mul, Ring.intCast_add, Ring.intCast_one]
    exact across_step low (size _ head) (ih _ both.2)
theorem form_ge (w e lift n : Nat) (rows) : ∀ paid : Int, dominant e rows paid →
    ((w : Int) : R) * total (fun k => entries x lift rows k * entries x lift rows k) n + paid * basisSquares x rows ≤ eval x (form lift n w rows) := by
  induction rows with
  | nil =>
    intro _ _; rw [total_zero (by exact fun _ => Semiring.mul_zero _)]; show _ + _ * 0 ≤ 0
    rw [Semiring.mul_zero, Semiring.mul_zero, Semiring.add_zero]; exact Std.le_refl _
  | cons row rows ih =>
    intro paid h; rcases row with ⟨b, factor, d, rest⟩
    have one := ih _ (both_true h).2; have h := both_true (both_true h).1
    have three := OrderedRing.mul_le_mul_of_nonneg_right (cast_le (R := R) (decide_eq_true_iff.mp h.1)) (square_nonneg (eval x b))
    rw [Ring.intCast_add] at one three; rw [Ring.intCast_mul] at three
    show _ * total (fun k => (_ + entries x lift rows k) * (_ + entries x lift rows k)) n + _ * (_ + basisSquares x rows) ≤
      eval x (add (mul (add (scale _ b) (scale 2 _)) b) (form lift n w rows))
    rw [funext fun k => expand _ _ (entries x lift rows k), total_linear, total_linear, ← dot_total lift n factor factor, eval_add, eval_mul,
      eval_add, eval_scale, eval_scale, Ring.intCast_add, Ring.intCast_mul, show ((2 : Int) : R) = 2 from Ring.intCast_ofNat 2]
    exact form_step one (across_le w e (eval x b) lift n factor rows rest h.2) three
theorem gram_valid (lift n w e : Nat) (rows) (h : dominant e rows 0) : (Lemma.Claim [] (F .Ge (form lift n w rows))).Valid (field R) := by
  intro x _
  have := form_ge (x := x) w e lift n rows 0 h
  rw [Ring.intCast_zero, Semiring.zero_mul, Semiring.add_zero] at this
  exact Std.le_trans (OrderedRing.mul_nonneg (OrderedRing.nonneg_intCast_of_nonneg _ (by omega)) (total_squares n _)) this
end Gram
export Gram (gram_valid)
