
/-! Counterexamples. -/
/-- A fact with no variable, which is true. -/
noncomputable def evident (f : Fact) : Bool :=
  f.casesOn fun r p => constant p && implies ((lead p).casesOn (fun n => n.casesOn .Eq fun _ => .Gt) fun _ => .Ne) r
noncomputable def coordinate (point : List (Int × Nat)) (i : Nat) := let own := point.getD i (0, 1); Q (K own.1) own.2.pred.succ
noncomputable def denies (point : List (Int × Nat)) (cs : List Comparison) : Bool :=
  cs.all fun c => (factOf (some <| coordinate point ·) [] c).any (evident ·.negation)
noncomputable def refutes (point : List (Int × Nat)) (goal : List Comparison) : List Item → Bool
  | .Assume cs :: items => cs.any (fun c => (factOf (some <| coordinate point ·) [] c).any evident) && refutes point goal items
  | .Conclude cs _ :: items => denies point cs || refutes point goal items
  | _ :: items => refutes point goal items
  | [] => denies point goal
/- proofs -/

theorem evident_holds {f} (h : evident f) : f.holds x := by
  rcases f with ⟨r, p⟩; have h := both_true h; refine implies_holds h.2 ?_; rw [eval_constant h.1]
  rcases lead p with (_ | n) | n
  · exact cast_zero
  · exact cast_pos (k := k) n.succ_pos
  · refine fun e => ne_of_lt (cast_pos (k := k) (Nat.mul_pos n.succ_pos n.succ_pos)) ((cast_mul (.negSucc n) (.negSucc n)).trans ?_)
    rw [e, mul_zero]
noncomputable def position (point : List (Int × Nat)) (i : Nat) : k.R := (coordinate point i).value fun _ => k.zero
theorem refuted (point items goal) (h : refutes point goal items) : ¬ Statement (position (k := k) point) goal items := by
  have leaves i : Gives (fun _ => k.zero) (position point i) (some (coordinate point i)) := .some (value_stands _ _)
  have denied (cs) (h : denies point cs) : ¬ OneOf (position (k := k) point) cs := by
    induction cs with
    | nil => exact id
    | cons c _ ih =>
      refine fun own => (oneOf_cons.mp own).elim (fun own => ?_) (ih (both_true h).2)
      obtain ⟨f, e, no⟩ := (Option.any_eq_true _ _).mp (both_true h).1
      exact negation_iff.mp (evident_holds no) ((factOf_holds leaves no_table e).mpr own)
  induction items with
  | nil => exact denied goal h
  | cons item items ih =>
    cases item with
    | Assume cs =>
      obtain ⟨c, inside, yes⟩ := List.any_eq_true.mp (both_true h).1; obtain ⟨f, e, yes⟩ := (Option.any_eq_true _ _).mp yes
      exact fun own => ih (both_true h).2 (own (oneOf_any inside ((factOf_holds leaves no_table e).mp (evident_holds yes))))
    | Conclude cs _ => exact fun own => (Bool.or_eq_true_iff.mp h).elim (denied cs · own.1) (ih · own.2)
    | Apply | Define => exact ih h
