/- proofs -/
end

/-! Every ordered field meets the laws. -/
section
open Lean.Grind Std
attribute [local instance] Ring.intCast Semiring.natCast Classical.propDecidable
variable {R : Type _} [Field R] [LE R] [LT R] [LawfulOrderLT R] [IsLinearOrder R] [OrderedRing R]
/- if cases -/
/-! These are reducible, so that tactics identify the copies in two files. -/
noncomputable abbrev least (a b : R) := if b ≤ a then b else a
noncomputable abbrev greatest (a b : R) := if b ≤ a then a else b
noncomputable abbrev absolute (a : R) := if 0 ≤ a then a else -a
theorem halved {b c : R} (h : b = c + c) : c = b * (((1 : Int) : R) / ((2 : Int) : R)) := by
  have two : c + c = c * ((2 : Int) : R) := by
    rw [show (2 : Int) = 1 + 1 from rfl, Ring.intCast_add, Ring.intCast_one, Semiring.left_distrib, Semiring.mul_one]
  rw [h, two, Semiring.mul_assoc, Field.div_eq_mul_inv, Ring.intCast_one, Semiring.one_mul,
    Field.mul_inv_cancel (Preorder.ne_of_gt (OrderedRing.pos_intCast_of_pos 2 (by decide))), Semiring.mul_one]
theorem extremes (a b : R) : a + b - absolute (a - b) = least a b + least a b ∧ a + b + absolute (a - b) = greatest a b + greatest a b := by
  have one (a b : R) : a + b - (a - b) = b + b ∧ a + b + (a - b) = a + a := by
    simp only [Ring.sub_eq_add_neg, AddCommGroup.neg_add, AddCommGroup.neg_neg, Semiring.add_assoc]
    rw [AddCommMonoid.add_left_comm b (-a), ← Semiring.add_assoc a, AddCommMonoid.add_left_comm b a]
    simp only [AddCommGroup.add_neg_cancel, AddCommMonoid.zero_add, Semiring.add_zero, and_self]
  unfold least greatest absolute; by_cases h : b ≤ a
  · rw [if_pos (OrderedAdd.sub_nonneg_iff.mpr h), if_pos h, if_pos h]; exact one a b
  · rw [if_neg (mt OrderedAdd.sub_nonneg_iff.mp h), if_neg h, if_neg h, AddCommGroup.neg_sub, Semiring.add_comm a]; exact one b a
/- end -/
noncomputable abbrev field (R : Type _) [Field R] [LE R] [LT R] : Operations where
  R := R; zero := 0; add := HAdd.hAdd; mul := HMul.hMul; sub := HSub.hSub; div := HDiv.hDiv; neg := Neg.neg; pow := HPow.hPow
  cast := Int.cast; numeral n := OfNat.ofNat n; le := LE.le; lt := LT.lt
/- if cases -/
  abs := absolute; least := least; greatest := greatest
/- end -/
theorem lawful : Laws (field R) :=
  have one := Ring.intCast_one (α := R)
  have inverse (a : R) : ((1 : Int) : R) / a = a⁻¹ := by rw [Field.div_eq_mul_inv, one, Semiring.one_mul]
  { add_zero := Semiring.add_zero (α := R), add_comm := Semiring.add_comm (α := R), add_assoc := Semiring.add_assoc (α := R)
    mul_zero := Semiring.mul_zero (α := R), one_mul (a : R) := (congrArg (· * a) one).trans (Semiring.one_mul a)
    mul_comm := CommSemiring.mul_comm (α := R), mul_assoc := Semiring.mul_assoc (α := R), mul_add := Semiring.left_distrib (α := R)
    mul_eq_zero := Field.of_mul_eq_zero (α := R)
    neg_eq (a : R) := show ((-1 : Int) : R) * a = -a by rw [Ring.intCast_neg, one, Ring.neg_mul, Semiring.one_mul]
    sub_eq := Ring.sub_eq_add_neg (α := R), div_eq (a b : R) := (Field.div_eq_mul_inv a b).trans (congrArg _ (inverse b).symm)
    cancel {a : R} h := (congrArg _ (inverse a)).trans ((Field.mul_inv_cancel h).trans one.symm)
    pow_zero (a : R) := (Semiring.pow_zero a).trans one.symm, pow_succ := Semiring.pow_succ (α := R)
    cast_zero := Ring.intCast_zero (α := R), cast_add := Ring.intCast_add (α := R), cast_mul := Ring.intCast_mul (α := R)
    cast_pos h := OrderedRing.pos_intCast_of_pos (R := R) _ (Int.natCast_pos.mpr h)
    numeral_eq := Ring.intCast_ofNat (α := R), sub_zero := AddCommGroup.sub_eq_zero_iff (M := R)
    sub_nonneg := OrderedAdd.sub_nonneg_iff (M := R), sub_pos := OrderedAdd.sub_pos_iff (M := R)
    neg_pos := (OrderedAdd.neg_pos_iff (M := R)).trans Std.not_le.symm, neg_nonneg := (OrderedAdd.neg_nonneg_iff (M := R)).trans Std.not_lt.symm
    le_iff := Std.le_iff_lt_or_eq (α := R), ne_of_lt := Preorder.ne_of_gt (α := R)
    add_pos {a b : R} ha hb := lt_of_eq_of_lt (Semiring.add_zero (0 : R)).symm (OrderedAdd.add_lt_add ha hb)
    mul_pos := Field.IsOrdered.mul_lt_mul_iff_of_pos_left (R := R)
    square_pos {a : R} h := lt_of_lt_of_eq (OrderedRing.sq_pos h) (Semiring.pow_two a)
/- if cases -/
    abs_eq (a : R) := (Classical.em (0 ≤ a)).imp (fun h => ⟨h, if_pos h⟩) fun h => ⟨h, if_neg h⟩
    least_eq (a b : R) := halved (extremes a b).1, greatest_eq (a b : R) := halved (extremes a b).2
/- end -/
  }
attribute [instance] lawful
